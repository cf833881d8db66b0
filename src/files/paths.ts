// The well-known folders and files: the user's, the package's and Claude Code's.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";

export const userHome = (): string => process.env.HOME || (require("node:os") as typeof import("node:os")).homedir();

/** Replaces a leading `~` with the user's home folder. */
export const expandTilde = (path: string): string =>
  path === "~" || path.startsWith("~/") ? userHome() + path.slice(1) : path;

/** `<home>`: where the user's templates, personas and runs live. */
export const wfeHome = (): string => resolve(expandTilde(process.env.WFE_HOME || "~/mem/mem"));

export const runsFolder = (home: string): string => join(home, "workflows", "runs");

export const settingsFile = (home: string): string => join(home, "workflows", "config.yaml");

/** The installed package's folder. This code runs from its `dist/`, or from `src/files/` in tests. */
export const packageFolder = (): string =>
  __dirname.endsWith(join("src", "files")) ? dirname(dirname(__dirname)) : dirname(__dirname);

/** The script that `wfe` runs. */
export const programFile = (): string => join(packageFolder(), "dist", "wfe.js");

/** Where Claude Code keeps the user's settings, agents and transcripts. */
export const claudeFolder = (): string => resolve(expandTilde(process.env.CLAUDE_CONFIG_DIR || "~/.claude"));

/** Where wfe keeps working trees, which belong neither in a project nor in `<home>`. */
export function dataFolder(): string {
  const data = process.env.XDG_DATA_HOME ?? "";
  return join(isAbsolute(data) ? data : join(userHome(), ".local", "share"), "wfe");
}

/** Where the trees of `--worktree` runs are. */
export const worktreesPath = (): string => join(dataFolder(), "worktrees");

export const packageVersion = (): string =>
  (JSON.parse(readFileSync(join(packageFolder(), "package.json"), "utf8")) as { version: string }).version;

/** Resolves the symbolic links in the part of the path that exists. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** The top folder of the repository that a folder lies in; outside git, the folder itself. */
export function repositoryRoot(folder: string): string {
  for (let at = folder; ; at = dirname(at)) {
    if (existsSync(join(at, ".git"))) return at;
    if (at === dirname(at)) return folder;
  }
}
