import { existsSync } from "node:fs";
import { siteOf } from "../store/place.ts";
import { readRun } from "../store/read.ts";
import type { Changes } from "./shapes.ts";

const MOST_BRANCH_BYTES = 200_000;

/** `run.diff`; or, once a run's own working tree has been removed, what its branch holds. */
export async function changesOf(path: string): Promise<Changes> {
  const run = readRun(path);
  const site = siteOf(path, run);
  if (!site) return { diff: null };
  const { worktree } = run;
  if (!worktree || existsSync(worktree.root))
    return { diff: await (await import("../workspace/changes.ts")).diffSince(site) };
  const { git } = await import("../workspace/git.ts");
  const options = ["-r", "-p", "-M", "--no-ext-diff", "--no-textconv", "--no-color", "--end-of-options"];
  const args = ["diff-tree", ...options, site.baseline.tree, `refs/heads/${worktree.branch}`];
  const diff = await git({ root: worktree.repository }, args, { most: 4 * MOST_BRANCH_BYTES });
  const cut = `\n[wfe: this diff is cut to ${MOST_BRANCH_BYTES / 1000} KB. The branch has the rest.]`;
  return {
    diff: diff.length > MOST_BRANCH_BYTES ? diff.slice(0, MOST_BRANCH_BYTES) + cut : diff,
    branch: worktree.branch,
  };
}
