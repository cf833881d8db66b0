// While a command runs in Claude Code's Bash sandbox, the sandbox puts a placeholder at each path that the command may
// not create: a device inside the sandbox, and an empty read-only file outside it. Placeholders come and go with each
// command, and must not count as changes.
import { lstatSync } from "node:fs";
import { join } from "node:path";

const IN_FOLDER =
  ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile .zshrc";
const IN_CLAUDE_FOLDER =
  "agents commands hooks launch.json loop.md output-styles routines scheduled_tasks.json settings.json settings.local.json skills workflows";
const PLACEHOLDER_PATHS = [...IN_FOLDER.split(" "), ...IN_CLAUDE_FOLDER.split(" ").map((name) => `.claude/${name}`)];

const hasName = (path: string, name: string): boolean => `/${path}`.endsWith(`/${name}`);

/** Whether an untracked path is a placeholder, or was one a moment ago. */
export function isPlaceholder(root: string, path: string): boolean {
  if (!PLACEHOLDER_PATHS.some((name) => hasName(path, name))) return false;
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  return !stats || stats.isCharacterDevice() || (stats.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0);
}

/**
 * Pathspecs that keep placeholders out of `git add`, even those that appear while it runs. A name that occurs in
 * `changed` is a real file, and is not excluded.
 */
export function excludingPlaceholders(changed: string[]): string[] {
  const isChanged = (name: string): boolean => changed.some((path) => `/${path}/`.includes(`/${name}/`));
  return PLACEHOLDER_PATHS.filter((name) => !isChanged(name)).map((name) => `:(exclude,glob)**/${name}`);
}
