// The hooks that a commit in a repository would run. Git does not clone them, so a Temporal worker may lack some.
import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type GitRepositoryPaths, pathBelow } from "./find-repository.ts";
import { git } from "./git.ts";

const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"];

export type ActiveCommitHooks = {
  names: string[];
  /** `core.hooksPath` from the repository's root, if it lies in the working tree. */
  folder?: string;
};

export async function activeCommitHooks({ root, objects }: GitRepositoryPaths): Promise<ActiveCommitHooks> {
  const values = await git({ root }, ["config", "--null", "--type=path", "--get-all", "core.hooksPath"]);
  // The last value is the one with which the engine turns hooks off for its own git commands.
  const configured = values.split("\0").slice(0, -2).at(-1);
  const path = configured ? resolve(root, configured) : join(dirname(objects), "hooks");
  const isExecutable = (name: string): boolean =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory() === true &&
    ((statSync(join(path, name), { throwIfNoEntry: false })?.mode ?? 0) & 0o111) !== 0;
  return { names: COMMIT_HOOKS.filter(isExecutable), folder: configured ? pathBelow(root, path) : undefined };
}
