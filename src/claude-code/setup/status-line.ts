// `wfe statusline` in Claude Code's settings. Claude Code runs only one command for its status line, so a command that
// the user already has is wrapped in a script that runs both. The user's line still shows if wfe cannot start.
import { existsSync } from "node:fs";
import type { Node } from "jsonc-parser";
import { shellWord } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { inClaudeFolder, LAUNCHER } from "../installed-paths.ts";
import type { ManifestEntry, SettingsAddition } from "./manifest.ts";
import { claudeSettingsFile, projectSettingsFiles, remove, SettingsFileEditor } from "./settings-file.ts";
import { realPath } from "./symlink-aware-files.ts";

const LINE = ["statusLine"];
const COMMAND = [...LINE, "command"];
const REFRESH = [...LINE, "refreshInterval"];

/** By default Claude Code redraws the line only when the conversation changes, but a run also moves in between. */
const REFRESH_SECONDS = 5;

// The shell text around the user's command. The newlines keep a comment at its end from swallowing wfe's command, and
// the `:` keeps the subshell valid if the user's command is empty.
const BEFORE = `wfe_input=$(cat); printf '%s\\n' "$wfe_input" | (:\n`;
const AFTER = `\n); echo; printf %s "$wfe_input" | `;

const ourCommand = (): string => `${shellWord(inClaudeFolder(LAUNCHER))} statusline`;

/** Ends in `|| true`, because Claude Code shows no status line at all if the command fails. */
const wrapperEnd = (): string => `${AFTER}${ourCommand()} || true`;

const isWrapped = (command: string): boolean => command.startsWith(BEFORE) && command.includes(AFTER);

const isOursAlone = (command: string): boolean =>
  new RegExp(`^(?:'(?:[^']|'\\\\'')*${LAUNCHER}'|[^\\s'";|&]*${LAUNCHER}) statusline$`).test(command);

export function hasStatusLine(settings: SettingsFileEditor): boolean {
  const command = String(settings.find(COMMAND)?.value);
  return isWrapped(command) || isOursAlone(command);
}

function commandIn(settings: SettingsFileEditor): Node | undefined {
  const [line, command] = [settings.find(LINE), settings.findTyped(COMMAND, "string")];
  if (line && !command) throw settings.fault(line.offset, words('"command" is missing here', '此处缺少 "command"'));
  return command;
}

/** The user's command as the file spells it, with its JSON escapes, but without its quotes and wfe's wrapper. */
function rawUserCommand({ text }: SettingsFileEditor, { offset, length, value }: Node): string {
  // Split the JSON source so that each piece, an escape or a character, is one character of the value.
  const characters = text.slice(offset + 1, offset + length - 1).match(/\\u.{4}|\\.|./gs) ?? [];
  return (isWrapped(value) ? characters.slice(BEFORE.length, value.lastIndexOf(AFTER)) : characters).join("");
}

const additionsToLine = ({ added }: SettingsFileEditor): SettingsAddition[] =>
  added.filter(({ keys }) => keys[0] === LINE[0]);

function wrap(settings: SettingsFileEditor, command: Node): void {
  const json = isOursAlone(command.value)
    ? `"${settings.escape(ourCommand())}"`
    : `"${settings.escape(BEFORE)}${rawUserCommand(settings, command)}${settings.escape(wrapperEnd())}"`;
  if (JSON.parse(json) !== command.value) settings.replace(command, json);
}

/** Adds wfe's status line to the user's settings, or updates the path in it. */
export function addStatusLine(settings: SettingsFileEditor): void {
  const command = commandIn(settings);
  if (!command) {
    settings.add(LINE, { type: "command", command: ourCommand(), refreshInterval: REFRESH_SECONDS }, "value");
    return;
  }
  const isNew = !hasStatusLine(settings);
  wrap(settings, command);
  if (isNew && !settings.find(REFRESH)) settings.added.push(settings.add(REFRESH, REFRESH_SECONDS, "value"));
}

export function removeStatusLine(settings: SettingsFileEditor): void {
  const additions = additionsToLine(settings);
  // If the user has replaced wfe's status line with their own, leave all of its keys alone.
  if (hasStatusLine(settings)) for (const addition of additions) settings.revert(addition);
  settings.added = settings.added.filter((addition) => !additions.includes(addition));
  if (!hasStatusLine(settings)) return;
  const command = settings.find(COMMAND) as Node;
  if (isWrapped(command.value)) settings.replace(command, `"${rawUserCommand(settings, command)}"`);
  else settings.text = remove(settings.text, settings.find(LINE) as Node);
}

/** The shared file is the team's, so its command is copied to the local file, which overrides it, and wrapped there. */
function addToProject(local: SettingsFileEditor, shared: SettingsFileEditor | undefined): void {
  const copy = additionsToLine(local).find((addition) => local.findAdded(addition));
  const own = commandIn(local);
  if (own && !copy) {
    wrap(local, own);
    return;
  }
  const theirs = shared && !hasStatusLine(shared) ? commandIn(shared) : undefined;
  const command = theirs && BEFORE + theirs.value + wrapperEnd();
  if (command === own?.value) return;
  if (copy) local.revert(copy);
  // Claude Code merges the other keys, such as `refreshInterval`, from all files.
  if (command) local.added.push(local.add(LINE, { type: "command", command }, "value"));
}

/** A project's status line hides the user's, so this edits the project's local settings to show wfe's line too. */
export function projectStatusLines(manifest: ManifestEntry[], isRequested: boolean): SettingsFileEditor[] {
  return projectSettingsFiles().flatMap((paths) => {
    // Unless the user asked, only a file that already has wfe's line is updated.
    if (!isRequested && !manifest.some(({ path }) => path === paths.local)) return [];
    const local = SettingsFileEditor.recordedIn(manifest, paths.local);
    if (!isRequested && !hasStatusLine(local)) return [];
    // In the user's home folder, the "project's" shared file is the user's own settings file.
    const hasSharedFile = existsSync(paths.shared) && realPath(paths.shared) !== realPath(claudeSettingsFile());
    addToProject(local, hasSharedFile ? new SettingsFileEditor(paths.shared) : undefined);
    return local;
  });
}
