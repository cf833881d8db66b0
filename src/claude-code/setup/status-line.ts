// `wfe statusline` in Claude Code's settings. Claude Code runs only one command for its status line, so a command that
// the user already has is wrapped in shell text that runs both. Theirs then shows even where wfe cannot start.
import { existsSync } from "node:fs";
import type { Node } from "jsonc-parser";
import { shellWord } from "../../messages/text.ts";
import { words } from "../../messages/words.ts";
import { inClaudeFolder, LAUNCHER } from "../installation.ts";
import { remove } from "./json-edit.ts";
import type { Addition, ManifestEntry } from "./manifest.ts";
import { claudeSettingsFile, projectSettingsFiles, SettingsFile } from "./settings-file.ts";
import { realPath } from "./user-files.ts";

const LINE = ["statusLine"];
const COMMAND = [...LINE, "command"];
const REFRESH = [...LINE, "refreshInterval"];

/** By itself, Claude Code redraws the line only when the conversation moves, and a run also moves in between. */
const REFRESH_SECONDS = 5;

// The line ends keep a comment in their command from swallowing ours. The `:` lets their command be empty.
const BEFORE = `wfe_input=$(cat); printf '%s\\n' "$wfe_input" | (:\n`;
const AFTER = `\n); echo; printf %s "$wfe_input" | `;

const ourCommand = (): string => `${shellWord(inClaudeFolder(LAUNCHER))} statusline`;

/** Claude Code shows nothing of a command that fails. */
const afterTheirs = (): string => `${AFTER}${ourCommand()} || true`;

const isWrapped = (command: string): boolean => command.startsWith(BEFORE) && command.includes(AFTER);

const isOursAlone = (command: string): boolean =>
  new RegExp(`^(?:'(?:[^']|'\\\\'')*${LAUNCHER}'|[^\\s'";|&]*${LAUNCHER}) statusline$`).test(command);

export function hasStatusLine(settings: SettingsFile): boolean {
  const command = String(settings.find(COMMAND)?.value);
  return isWrapped(command) || isOursAlone(command);
}

function commandIn(settings: SettingsFile): Node | undefined {
  const [line, command] = [settings.find(LINE), settings.findTyped(COMMAND, "string")];
  if (line && !command) throw settings.fault(line.offset, words('"command" is missing here', '此处缺少 "command"'));
  return command;
}

/** The user's command as their file spells it, escapes included, without its quotes and without our wrapper. */
function theirSpelling({ text }: SettingsFile, { offset, length, value }: Node): string {
  // One match for each character of the value.
  const characters = text.slice(offset + 1, offset + length - 1).match(/\\u.{4}|\\.|./gs) ?? [];
  return (isWrapped(value) ? characters.slice(BEFORE.length, value.lastIndexOf(AFTER)) : characters).join("");
}

const additionsToLine = ({ added }: SettingsFile): Addition[] => added.filter(({ keys }) => keys[0] === LINE[0]);

function wrap(settings: SettingsFile, command: Node): void {
  const json = isOursAlone(command.value)
    ? `"${settings.escape(ourCommand())}"`
    : `"${settings.escape(BEFORE)}${theirSpelling(settings, command)}${settings.escape(afterTheirs())}"`;
  if (JSON.parse(json) !== command.value) settings.replace(command, json);
}

/** Adds ours to the user's own settings, or brings its path up to date. */
export function addStatusLine(settings: SettingsFile): void {
  const command = commandIn(settings);
  if (!command) {
    settings.add(LINE, { type: "command", command: ourCommand(), refreshInterval: REFRESH_SECONDS }, "value");
    return;
  }
  const isNew = !hasStatusLine(settings);
  wrap(settings, command);
  if (isNew && !settings.find(REFRESH)) settings.added.push(settings.add(REFRESH, REFRESH_SECONDS, "value"));
}

export function removeStatusLine(settings: SettingsFile): void {
  const additions = additionsToLine(settings);
  // A line that the user has put in place of ours is theirs, whatever it holds.
  if (hasStatusLine(settings)) for (const addition of additions) settings.takeBack(addition);
  settings.added = settings.added.filter((addition) => !additions.includes(addition));
  if (!hasStatusLine(settings)) return;
  const command = settings.find(COMMAND) as Node;
  if (isWrapped(command.value)) settings.replace(command, `"${theirSpelling(settings, command)}"`);
  else settings.text = remove(settings.text, settings.find(LINE) as Node);
}

/**
 * The shared file is the team's, so its command is wrapped in the local file, which overrides it. Claude Code merges
 * the other keys, such as `refreshInterval`, from all levels.
 */
function addToProject(local: SettingsFile, shared: SettingsFile | undefined): void {
  const copy = additionsToLine(local).find((addition) => local.findAdded(addition));
  const own = commandIn(local);
  if (own && !copy) {
    wrap(local, own);
    return;
  }
  const theirs = shared && !hasStatusLine(shared) ? commandIn(shared) : undefined;
  const command = theirs && BEFORE + theirs.value + afterTheirs();
  if (command === own?.value) return;
  if (copy) local.takeBack(copy);
  if (command) local.added.push(local.add(LINE, { type: "command", command }, "value"));
}

/**
 * A project's status line replaces the user's. Gives the local settings of the current folder's project, edited so
 * that ours shows there too. Unless `isAsked`, only a file that has ours already is looked at.
 */
export function projectStatusLines(ledger: ManifestEntry[], isAsked: boolean): SettingsFile[] {
  return projectSettingsFiles().flatMap((paths) => {
    if (!isAsked && !ledger.some(({ path }) => path === paths.local)) return [];
    const local = SettingsFile.recordedIn(ledger, paths.local);
    if (!isAsked && !hasStatusLine(local)) return [];
    // In the user's home folder, the project's shared file is the user's own.
    const isProjects = existsSync(paths.shared) && realPath(paths.shared) !== realPath(claudeSettingsFile());
    addToProject(local, isProjects ? new SettingsFile(paths.shared) : undefined);
    return local;
  });
}
