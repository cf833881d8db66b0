// Works out what a tool call may do to the working tree, for the attempt's tool log. In doubt it says too much, because
// a change that the log does not account for is taken for someone else's, and is never committed.
import { isAbsolute, resolve } from "node:path";
import type { ToolLogEntry } from "../changes/tool-log.ts";
import { expandTilde } from "../files/paths.ts";
import { onlyReads, simpleCommands } from "./classify-shell-commands.ts";
import type { ToolAction } from "./tool-call-permissions.ts";

/** For work that cannot be watched, such as that of an agent whose tool calls are not reported. */
export const ANY_EFFECT: ToolLogEntry = { ranCommand: true, ranGit: true };

/** Tools that change no file of the project. The matcher of PreToolUse in the plugin's hooks.json leaves out some. */
const HARMLESS_TOOLS = new Set(
  `WebSearch WebFetch ToolSearch LSP StructuredOutput SubagentHandback AskUserQuestion ReportFindings ListAgents
  ListMcpResourcesTool ReadMcpResourceTool TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop
  todowrite todo_write write_todos`.split(/\s+/),
);

/** Tools that hand work to another agent, or may do so. */
const DELEGATING_TOOL = /^(?:agent|task|skill|workflow|SendMessage)$/i;

/** Words that suggest a commit or a switch of branch. A folder named `git` does not. */
const MAY_MOVE_HEAD = /(?<![a-z])(?:git|gh|glab|jj|commit|release|(?:npm|yarn) version)(?![a-z/])/i;

/** `description` is a command line, or a tool's name. */
const writesUnnamedFiles = (description: string): ToolLogEntry => ({
  ranCommand: true,
  ranGit: MAY_MOVE_HEAD.test(description),
});

function effectOfCommand(line: string): ToolLogEntry {
  const commands = simpleCommands(line);
  if (!commands) return writesUnnamedFiles(line);
  // The agent has not said what it runs.
  if (commands.length === 0) return ANY_EFFECT;
  const writing = commands.filter((command) => !onlyReads(command));
  return writing.length > 0 ? writesUnnamedFiles(writing.flatMap(({ words }) => words).join(" ")) : {};
}

function effectOfEdit(named: string[], cwd: string): ToolLogEntry {
  const paths = named.map(expandTilde);
  // A relative path starts wherever the agent's shell has moved to, so `cwd` is only a guess.
  const isCertain = paths.length > 0 && paths.every((path) => isAbsolute(path));
  return { edited: paths.map((path) => resolve(cwd, path)), ranCommand: !isCertain };
}

/** The entry for the tool log. It is empty if the call cannot change a file. */
export function effectOf(action: ToolAction, cwd: string): ToolLogEntry {
  switch (action.kind) {
    case "read":
      return {};
    case "run":
      return effectOfCommand(action.command);
    case "edit":
      return effectOfEdit(action.paths, cwd);
    case "other":
      if (HARMLESS_TOOLS.has(action.tool)) return {};
      return DELEGATING_TOOL.test(action.tool) ? ANY_EFFECT : writesUnnamedFiles(action.tool);
  }
}

/** All that these entries say, as one entry. */
export const combinedEffect = (entries: ToolLogEntry[]): ToolLogEntry => ({
  edited: entries.flatMap(({ edited }) => edited ?? []),
  ranCommand: entries.some(({ ranCommand }) => ranCommand),
  ranGit: entries.some(({ ranGit }) => ranGit),
});
