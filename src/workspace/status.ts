import { askGit, type GitContext, git, gitFailed, NOT_INSTALLED } from "./git.ts";
import { isPlaceholder } from "./placeholders.ts";
import { foldersOf, isWithin } from "./repository.ts";

export interface StatusEntry {
  path: string;
  /** `restaged`: the index holds a version that is neither HEAD's nor the working file. */
  state: "changed" | "restaged" | "unmerged" | "untracked";
}

export interface Status {
  head: string | null;
  entries: StatusEntry[];
}

const NO_REPOSITORY = /not a git repository|must be run in a work tree|dubious ownership|unsafe repository/;
const ARGS = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=dirty"];

function entryOf(line: string): StatusEntry | undefined {
  const fields = line.split(" ");
  const pathFrom = (field: number): string => fields.slice(field).join(" ");
  // A nested repository is listed as a folder.
  if (fields[0] === "?") return { path: pathFrom(1).replace(/\/$/, ""), state: "untracked" };
  if (fields[0] === "u") return { path: pathFrom(10), state: "unmerged" };
  if (fields[0] === "1") return { path: pathFrom(8), state: fields[1]?.includes(".") ? "changed" : "restaged" };
  return undefined;
}

/** HEAD, and what differs from it outside the folder `hidden`. Undefined where git is missing or sees no repository. */
export async function readStatus(context: GitContext, hidden?: string): Promise<Status | undefined> {
  const answer = await askGit(context, ["status", ...ARGS]);
  if (answer.status === NOT_INSTALLED || (answer.status !== 0 && NO_REPOSITORY.test(answer.stderr))) return undefined;
  if (answer.status !== 0) throw gitFailed(context, "status", answer);
  const lines = answer.stdout.toString().split("\0");
  const head = /^# branch\.oid ([0-9a-f]+)$/.exec(lines.find((line) => line.startsWith("# branch.oid")) ?? "")?.[1];
  const entries = lines
    .flatMap((line) => entryOf(line) ?? [])
    .filter(({ path, state }) => state !== "untracked" || !isPlaceholder(context.root, path));
  return { head: head ?? null, entries: entries.filter(({ path }) => !hidden || !isWithin(path, hidden)) };
}

/** The list goes into the run file and into briefs, which an unignored `node_modules` would flood. */
const MAX_DIRTY = 200;

/** `run.dirty`. In a long list, a folder of untracked files stands for them all, as `folder/`. */
export async function listDirty(context: GitContext, { entries }: Status): Promise<string[]> {
  let paths = entries.map(({ path }) => path);
  if (paths.length > MAX_DIRTY) {
    const others = await git(context, ["ls-files", "-z", "--others", "--directory", "--exclude-standard"]);
    const folders = new Set(others.split("\0"));
    paths = paths.map((path) => foldersOf(path).find((folder) => folders.has(folder)) ?? path);
  }
  return [...new Set(paths)].sort();
}
