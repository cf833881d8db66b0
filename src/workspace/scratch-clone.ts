// A throwaway repository that borrows the objects, refs and configuration of the user's. Hooks such as lint-staged stash
// and rewrite working files, so a kill in the user's own tree would lose their edits. Here it loses nothing.
import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { dataFolder } from "../files/paths.ts";
import { makePrivateFolder, PRIVATE_FILE } from "../files/write.ts";
import { isSandboxed } from "../messages/wfe-error.ts";
import { isLocked, tryLock } from "../process/file-lock.ts";
import { type GitContext, git } from "./git.ts";
import { readStatus } from "./git-status.ts";
import { statsOf } from "./hash-files.ts";
import { lfsFoldersOf } from "./lfs-content.ts";
import { bytesOfText } from "./path-bytes.ts";
import type { RunGitContext } from "./run-objects.ts";

const LOCK_SUFFIX = ".lock";

function removeScratch(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  rmSync(folder + LOCK_SUFFIX, { force: true });
}

/** Gives `use` an empty folder. Its owner holds a lock on a file beside it, so the next call removes what a kill left. */
async function withScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  // Claude Code's sandbox forbids the data folder, and provides a temporary one.
  const parent = isSandboxed() ? join(tmpdir(), "wfe-commits") : join(dataFolder(), "commits");
  makePrivateFolder(parent);
  for (const name of readdirSync(parent).filter((each) => !each.endsWith(LOCK_SUFFIX)))
    if (!isLocked(join(parent, name + LOCK_SUFFIX))) removeScratch(join(parent, name));
  const folder = join(parent, crypto.randomUUID().slice(0, 8));
  const lock = openSync(folder + LOCK_SUFFIX, "wx", PRIVATE_FILE);
  try {
    tryLock(lock, true);
    mkdirSync(folder);
    return await use(folder);
  } finally {
    removeScratch(folder);
    closeSync(lock);
  }
}

/** The settings that apply in a repository, in git's order. One without a value is `true`. */
export async function configOf(root: string): Promise<[key: string, value: string][]> {
  const fields = (await git({ root }, ["config", "--list", "--show-scope", "-z"])).split("\0");
  // The scope `command` holds the engine's own overrides, and those of the environment, which every git inherits.
  const entries = fields.filter((_, at) => at % 2 === 1 && fields[at - 1] !== "command");
  return entries.map((entry) => {
    const end = entry.indexOf("\n");
    return end < 0 ? [entry, "true"] : [entry.slice(0, end), entry.slice(end + 1)];
  });
}

/** These describe the layout of one repository, or include files whose settings are listed anyway. */
const NOT_COPIED = /^(?:include|includeif|extensions)\.|^core\.(?:bare|worktree|repositoryformatversion)$/;

function configText([key, value]: [string, string]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [first, last] = [key.indexOf("."), key.lastIndexOf(".")];
  const subsection = first < last ? ` ${quoted(key.slice(first + 1, last))}` : "";
  return `[${key.slice(0, first)}${subsection}]\n${key.slice(last + 1)} = ${quoted(value)}\n`;
}

/** The settings are copied by value, because an `includeIf` for the user's folder would not match the clone's. */
async function copyConfig(root: string, gitFolder: string, hooksFolder: string): Promise<void> {
  const own = { "core.hooksPath": hooksFolder, "core.fsmonitor": "", "gc.auto": "0", "maintenance.auto": "false" };
  const copied = (await configOf(root)).filter(([key]) => !NOT_COPIED.test(key));
  appendFileSync(join(gitFolder, "config"), bytesOfText([...copied, ...Object.entries(own)].map(configText).join("")));
}

/** The parts of the user's git folder that git, its filters or a hook may need. */
function linkGitFiles({ repository }: RunGitContext, gitFolder: string): void {
  const [shared, own] = [dirname(repository.objects), dirname(repository.index)];
  const link = (from: string, name: string): void => {
    if (existsSync(join(from, name))) symlinkSync(join(from, name), join(gitFolder, name));
  };
  mkdirSync(join(gitFolder, "info"), { recursive: true });
  for (const name of ["hooks", "lfs", "shallow", "info/attributes"]) link(shared, name);
  for (const name of ["git-crypt", "info/sparse-checkout"]) link(own, name);
  const exclude = join(shared, "info", "exclude");
  writeFileSync(join(gitFolder, "info", "exclude"), existsSync(exclude) ? `${readFileSync(exclude)}\n` : "");
}

/** Hooks often read the branch's name, or compare with `origin/main`. */
async function copyRefs(root: string, clone: GitContext, { branch, head }: ScratchCloneStart): Promise<void> {
  const args = ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"];
  const refs = await git({ root }, args);
  if (refs) writeFileSync(join(clone.root, ".git", "packed-refs"), bytesOfText(`${refs}\n`));
  if (branch !== null) await git(clone, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  await git(clone, [
    "update-ref",
    ...(branch === null ? ["--no-deref"] : []),
    ...(head ? ["HEAD", head] : ["-d", "HEAD"]),
  ]);
}

interface ScratchCloneStart {
  /** Null for a detached HEAD. */
  branch: string | null;
  head: string | null;
}

/** Gives `use` a clone with an empty index and no files, and an empty folder from which that clone takes its hooks. */
export function withScratchClone<T>(
  workspace: RunGitContext,
  start: ScratchCloneStart,
  use: (clone: GitContext, hooksFolder: string) => Promise<T>,
): Promise<T> {
  return withScratchFolder(async (folder) => {
    const clone = { root: join(folder, "tree", basename(workspace.root)) };
    const [gitFolder, hooksFolder] = [join(clone.root, ".git"), join(folder, "hooks")];
    for (const each of [clone.root, hooksFolder]) mkdirSync(each, { recursive: true });
    const format = await git(workspace, ["rev-parse", "--show-object-format"]);
    await git(clone, ["init", "--quiet", "--template=", `--object-format=${format}`]);
    const alternates = [workspace.repository.objects, workspace.objects, ...lfsFoldersOf(workspace)];
    writeFileSync(join(gitFolder, "objects", "info", "alternates"), `${alternates.join("\n")}\n`);
    linkGitFiles(workspace, gitFolder);
    await copyConfig(workspace.root, gitFolder, hooksFolder);
    await copyRefs(workspace.root, clone, start);
    return use(clone, hooksFolder);
  });
}

/** Links the files and folders that git ignores in `root`, such as `node_modules`, into the clone, if it lacks them. */
export async function linkIgnoredFiles(root: string, clone: GitContext): Promise<void> {
  const ignored = ((await readStatus({ root }, undefined, true))?.ignored ?? []).map((path) => path.replace(/\/$/, ""));
  // Git refuses to read its own files through a link.
  const paths = ignored.filter((path) => !/\n|(?:^|\/)\.git(?:ignore|attributes)$/.test(path));
  for (const path of paths.filter((each) => !statsOf(clone.root, each))) {
    mkdirSync(bytesOfText(dirname(join(clone.root, path))), { recursive: true });
    symlinkSync(bytesOfText(join(root, path)), bytesOfText(join(clone.root, path)));
  }
  // A pattern such as `node_modules/` does not match a link, so a hook's `git add --all` would take it.
  const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}\n`);
  appendFileSync(join(clone.root, ".git", "info", "exclude"), bytesOfText(patterns.join("")));
}
