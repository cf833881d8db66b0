import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { forgetReopened } from "../store/create-run-folders.ts";
import { presenceFolder, runFolder, runName } from "../store/paths.ts";
import { removeLargeObjects } from "../workspace/run-objects.ts";
import { removeTreePools } from "../workspace/tree-folders.ts";

/** Deletes a run's files, also those outside `<home>`. Its folder goes last, so that `prune` finds what a kill has left. */
export function removeRunFiles(path: string): void {
  rmSync(path, { force: true });
  forgetReopened(path);
  const trees = presenceFolder(path);
  for (const tree of existsSync(trees) ? readdirSync(trees, { withFileTypes: true }) : [])
    if (tree.isDirectory()) rmSync(join(trees, tree.name, runName(path)), { force: true });
  removeTreePools(runFolder(path));
  removeLargeObjects(runFolder(path));
  rmSync(runFolder(path), { recursive: true, force: true });
}
