// Reads `git status`.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isWithin, parentFolders } from "./find-repository.ts";
import { type GitContext, git, gitFailed, NOT_INSTALLED, tryGit } from "./git.ts";

// Claude Code's Bash sandbox puts a placeholder at each path that a command may not create: a device inside the
// sandbox, an empty read-only file outside it. They come and go with each command, and must not count as changes.
const IN_FOLDER =
  ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile .zshrc";
const IN_CLAUDE_FOLDER =
  "agents commands hooks launch.json loop.md output-styles routines scheduled_tasks.json settings.json settings.local.json skills workflows";
const PLACEHOLDER_PATHS = [...IN_FOLDER.split(" "), ...IN_CLAUDE_FOLDER.split(" ").map((name) => `.claude/${name}`)];

const hasName = (path: string, name: string): boolean => `/${path}`.endsWith(`/${name}`);

/** Whether an untracked path is a placeholder, or was one a moment ago. */
function isPlaceholder(root: string, path: string): boolean {
  if (!PLACEHOLDER_PATHS.some((name) => hasName(path, name))) return false;
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  return !stats || stats.isCharacterDevice() || (stats.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0);
}

/** Keeps placeholders out of `git add`, even those that appear while it runs. The names in `changed` are real files. */
export function excludingPlaceholders(changed: string[]): string[] {
  const isChanged = (name: string): boolean => changed.some((path) => `/${path}/`.includes(`/${name}/`));
  return PLACEHOLDER_PATHS.filter((name) => !isChanged(name)).map((name) => `:(exclude,glob)**/${name}`);
}

interface GitStatusEntry {
  path: string;
  /** `restaged`: the index holds a version that is neither HEAD's nor the working file. */
  state: "changed" | "restaged" | "unmerged" | "untracked";
}

export interface GitStatus {
  head: string | null;
  entries: GitStatusEntry[];
}

const NO_REPOSITORY = /not a git repository|must be run in a work tree|dubious ownership|unsafe repository/;
const ARGS = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=dirty"];

function entryOf(line: string): GitStatusEntry | undefined {
  const fields = line.split(" ");
  const pathFrom = (field: number): string => fields.slice(field).join(" ");
  // Git lists a nested repository as a folder, with a trailing slash.
  if (fields[0] === "?") return { path: pathFrom(1).replace(/\/$/, ""), state: "untracked" };
  if (fields[0] === "u") return { path: pathFrom(10), state: "unmerged" };
  if (fields[0] === "1") return { path: pathFrom(8), state: fields[1]?.includes(".") ? "changed" : "restaged" };
  return undefined;
}

/** HEAD, and the changed files outside `runsPath`. Undefined if git is not installed or finds no repository. */
export async function readStatus(context: GitContext, runsPath?: string): Promise<GitStatus | undefined> {
  const result = await tryGit(context, ["status", ...ARGS]);
  if (result.status === NOT_INSTALLED || (result.status !== 0 && NO_REPOSITORY.test(result.stderr))) return undefined;
  if (result.status !== 0) throw gitFailed(context, "status", result);
  const lines = result.stdout.toString().split("\0");
  const head = /^# branch\.oid ([0-9a-f]+)$/.exec(lines.find((line) => line.startsWith("# branch.oid")) ?? "")?.[1];
  const entries = lines
    .flatMap((line) => entryOf(line) ?? [])
    .filter(({ path, state }) => state !== "untracked" || !isPlaceholder(context.root, path));
  return { head: head ?? null, entries: entries.filter(({ path }) => !runsPath || !isWithin(path, runsPath)) };
}

/** The list of dirty files goes into the run file and into briefs, which an unignored `node_modules` would flood. */
const MAX_DIRTY = 200;

/** The value of `run.dirty`. In a long list, a wholly untracked folder replaces its files, as `folder/`. */
export async function listDirty(context: GitContext, { entries }: GitStatus): Promise<string[]> {
  let paths = entries.map(({ path }) => path);
  if (paths.length > MAX_DIRTY) {
    const others = await git(context, ["ls-files", "-z", "--others", "--directory", "--exclude-standard"]);
    const folders = new Set(others.split("\0"));
    paths = paths.map((path) => parentFolders(path).find((folder) => folders.has(folder)) ?? path);
  }
  return [...new Set(paths)].sort();
}
