// What the hooks remember about one Claude Code process, across `/clear` and compaction. Each fact is a small file,
// because hooks run side by side, and a missing file tells them cheaply that an event does not concern wfe.
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { shortHash } from "../files/hash.ts";
import { runsFolder, wfeHome } from "../files/paths.ts";
import { makePrivateFolder, PRIVATE_FILE, writeAtomically } from "../files/write.ts";
import { systemCode } from "../messages/wfe-error.ts";
import { ensurePrivateFolder } from "../store/create-run-folders.ts";
import { privateFolder } from "../store/paths.ts";

/** The attempt for which a call of the Agent tool was made. */
export interface AgentLaunchRecord {
  /** The id of that call. */
  call: string;
  path: string;
  serial: number;
  /** The subagent that made the call, unless the main conversation did. */
  caller?: string;
  /** PreToolUse reaches wfe for every tool with which this agent could write. */
  seesAllTools?: boolean;
  /** Set if the call is a SendMessage to an agent that asked a question: its earlier call, and the `heard` of the message. */
  continues?: { call: string; heard: number };
}

/** The kinds of fact, each with the type of its value. A fact is stored under its kind and a key. */
interface HookStateValueTypes {
  /** By the hash of the path: the path of a run that this conversation drives. */
  run: string;
  /** By the id of the call. */
  launch: AgentLaunchRecord;
  /** By the id of a background agent: the id of the call that launched it. */
  agent: string;
  /** By the id of the call: the agent's last message, kept until the main conversation is told that the agent is done. */
  answer: string;
  /** By the id of the call: a report that was not recorded, because the agent was given a note and another turn. */
  held: string;
  /** By the id of an agent: the attempt in which it asked a question. */
  asked: Pick<AgentLaunchRecord, "path" | "serial">;
  /** The id of the present conversation. It is known only if the installed hooks see SendMessage. */
  session: string;
  /** By `attemptKey`: the id of the latest call of the Agent tool for the attempt. Claude Code may yet refuse it. */
  call: string;
  /** The conversation's commands run in Claude Code's sandbox. */
  sandboxed: true;
  /** By `attemptKey`: the attempt's agent is at work in the background. */
  launched: true;
  /** By `attemptKey`: the model has been reminded to launch the attempt, or of its question. */
  reminded: true;
  /** By the `attemptKey` of the run's latest attempt: the model has been told to wait for the engine's work. */
  awaited: true;
}

const MAX_AGE_MS = 30 * 24 * 3600 * 1000;

/** The pid of the calling Claude Code. Outside Claude Code it is NaN, which equals no pid. */
export const claudePid = (): number => Number(process.env.CLAUDE_PID);

export const hookStateFolder = (): string =>
  join(privateFolder(runsFolder(wfeHome())), "claude-code", String(claudePid() || 0));

const fileOf = (kind: keyof HookStateValueTypes, key: string): string =>
  join(hookStateFolder(), `${kind}-${key.replace(/\W/g, "_")}`);

export const attemptKey = (path: string, serial: number): string => `${shortHash(path)}_${serial}`;

function ensureFolder(): void {
  ensurePrivateFolder(runsFolder(wfeHome()));
  makePrivateFolder(hookStateFolder());
}

export function readHookState<Kind extends keyof HookStateValueTypes>(
  kind: Kind,
  key = "",
): HookStateValueTypes[Kind] | undefined {
  const file = fileOf(kind, key);
  try {
    return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  } catch {
    // Another hook has just removed it.
    return undefined;
  }
}

export function setHookState<Kind extends keyof HookStateValueTypes>(
  kind: Kind,
  key: string,
  value: HookStateValueTypes[Kind],
): void {
  ensureFolder();
  writeAtomically(fileOf(kind, key), JSON.stringify(value));
}

/** Sets a flag. Of several hooks that try at once, only the first gets true. */
export function setHookStateOnce(kind: "reminded" | "awaited", key: string): boolean {
  ensureFolder();
  try {
    writeFileSync(fileOf(kind, key), "true", { flag: "wx", mode: PRIVATE_FILE });
    return true;
  } catch (error) {
    if (systemCode(error) === "EEXIST") return false;
    throw error;
  }
}

export const dropHookState = (kind: keyof HookStateValueTypes, key: string): void =>
  rmSync(fileOf(kind, key), { force: true });

/** Whether the SessionStart hook of the calling Claude Code has run, and for this `<home>`. */
export const areHooksLive = (): boolean => process.env.WFE_HOOKS === hookStateFolder() && !process.env.WFE_RUN;

/** The paths of the runs that this conversation drives. */
export function followedRuns(): string[] {
  const names = existsSync(hookStateFolder()) ? readdirSync(hookStateFolder()) : [];
  return names.flatMap((name) => (/^run-\w+$/.test(name) && readHookState("run", name.slice(4))) || []);
}

export const follow = (path: string): void => setHookState("run", shortHash(path), path);

export const unfollow = (path: string): void => dropHookState("run", shortHash(path));

type ReportedStatus = { status: string; cleaning_up?: true };

/** Whether the run needs its driver still. */
export const goesOn = ({ status, cleaning_up }: ReportedStatus): boolean =>
  status === "running" || cleaning_up === true;

/** A run that has paused or ended goes on only if the user asks, so the hooks stop following it. */
export function followWhileRunning(view: ReportedStatus & { run_path: string }): void {
  if (goesOn(view)) follow(view.run_path);
  else unfollow(view.run_path);
}

/** hooks.json sets this variable. The hooks that an earlier release installed lack it. */
export const hooksSeeAllTools = (): boolean => process.env.WFE_SEES_ALL_TOOLS === "1";

/** Without hooks on SendMessage, no subagent can be continued, and so the conversation's id stays unknown. */
export function noteSession(id: string | undefined): void {
  if (id && hooksSeeAllTools()) setHookState("session", "", id);
}

/** Hooks run outside the sandbox, so they learn from the conversation's own commands whether it is on. */
export function noteSandbox(isOn: boolean): void {
  if (isOn) setHookState("sandboxed", "", true);
  else dropHookState("sandboxed", "");
}

/** Removes the state of Claude Code processes that have written none for 30 days. */
export function clearOldHookState(): void {
  const all = dirname(hookStateFolder());
  for (const folder of existsSync(all) ? readdirSync(all).map((name) => join(all, name)) : []) {
    const changed = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (changed < Date.now() - MAX_AGE_MS) rmSync(folder, { recursive: true, force: true });
  }
}
