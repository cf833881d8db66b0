// A subagent has no `$WFE_RUN` by which wfe could tell that a step is calling. So the PreToolUse hook finds the commands
// and MCP calls that would steer the step's own run, and asks the core whether a step may make them.
import { basename } from "node:path";
import { denialForOwnStep, type RunOperationKind } from "../../core/run-operation-permissions.ts";
import { wfeHome } from "../../files/paths.ts";
import { permissionError } from "../../messages/refusals.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { readTicket } from "../../runs/agent-driven-runs.ts";
import { findRun } from "../../store/find-run.ts";
import { runName } from "../../store/paths.ts";
import { commandsOf } from "./parse-shell.ts";
import type { HookEvent } from "./protocol.ts";

/** By the name of the command, or of the MCP tool. `wfe session next` dispatches, and plain `wfe next` does not. */
const OPERATIONS = new Map<string | undefined, RunOperationKind>([
  ["answer", "answer"],
  ["approve", "answer"],
  ["reject", "answer"],
  ["tell", "tell"],
  ["pause", "pause"],
  ["resume", "drive"],
  ["next", "dispatch"],
  ["report", "report"],
  ["update", "report"],
  ["failure", "apply-failure"],
  ["undo", "undo"],
  ["hook", "report"],
]);

/** `runs` are the words that may name the run. It is empty if only the shell or wfe can tell which run is meant. */
interface SteeringCall {
  name: string | undefined;
  runs: string[];
}

const isWfe = (word: string): boolean => /^(?:wfe|wfe\.js|engine\.py)$/.test(basename(word));

/** Programs that run their arguments. A flag comes first where the parser has dropped `env` or `sudo`, as in `env -i wfe`. */
const RUNNER = /^(?:-.*|node|npx|bunx?|pnpm|python3?|env|timeout|nohup|nice|setsid|xargs|eval|(?:ba|da|z)?sh)$/;
const SHELL = /^(?:eval|(?:ba|da|z)?sh)$/;

function callInCommand(command: string[]): SteeringCall[] {
  const [at, isRunner] = [command.findIndex(isWfe), RUNNER.test(basename(command[0] ?? ""))];
  const shell = isRunner ? command.findIndex((word) => SHELL.test(basename(word))) : -1;
  const script = shell < 0 ? undefined : command.slice(shell + 1).find((word) => !word.startsWith("-"));
  if (script && /\s/.test(script)) return commandsOf(script).flatMap(callInCommand);
  if (at < 0 || (at > 0 && !isRunner)) return [];
  const isSession = command[at + 1] === "session";
  const [name, ...args] = command.slice(at + (isSession ? 2 : 1));
  if ((name === "next" && !isSession) || args.includes("--help") || args.includes("-h")) return [];
  // A word after a flag is that flag's value or the run, so the run is known only from the first word that follows none.
  const last = args.findIndex((word, index) => !word.startsWith("-") && !args[index - 1]?.startsWith("-"));
  const runs = (last < 0 ? args : args.slice(0, last + 1)).filter((word) => !word.startsWith("-"));
  return [{ name, runs: last < 0 || runs.some((word) => /[$`*]/.test(word)) ? [] : runs }];
}

function callsIn({ tool_name = "", tool_input: { command = "", run, ticket } = {} }: HookEvent): SteeringCall[] {
  if (tool_name === "Bash") return commandsOf(command).flatMap(callInCommand);
  // The user names the server, so a tool is known to be wfe's only by the run that it is given.
  const named = run ?? ticket;
  return typeof named === "string" ? [{ name: /^mcp__.+__(\w+)$/.exec(tool_name)?.[1], runs: [named] }] : [];
}

function mayMean(word: string, own: string): boolean {
  try {
    return runName(findRun(/@\d+$/.test(word) ? readTicket(word).run : word, wfeHome())) === own;
  } catch (error) {
    if (error instanceof WfeError) return false;
    throw error;
  }
}

/** The error that the call would get in an unattended step of the run at `path`, if any. */
export function ownRunError(event: HookEvent, path: string): WfeError | undefined {
  const own = runName(path);
  for (const { name, runs } of callsIn(event)) {
    const operation = OPERATIONS.get(name);
    if (!operation || (runs.length > 0 && !runs.some((word) => mayMean(word, own)))) continue;
    const denial = denialForOwnStep(operation);
    if (denial) return permissionError(denial);
  }
  return undefined;
}
