// Counts the lines that a list of changes adds and removes, file by file, without writing the patch.
import type { FileChange } from "../core/authorship.ts";
import { gitBytes } from "./git.ts";
import { treesAround } from "./patch.ts";
import type { RunGitContext } from "./run-objects.ts";

/** Both counts are 0 for a binary file. */
export interface FileLineCounts {
  /** Spelled as in the patch's text: bytes that are not UTF-8 are replaced. */
  path: string;
  renamedFrom?: string;
  added: number;
  removed: number;
}

/** One entry for each file of the patch of these changes, in the patch's order. */
export async function lineCountsOf(workspace: RunGitContext, changes: FileChange[]): Promise<FileLineCounts[]> {
  const files = new Map<string, FileLineCounts>();
  for (const pair of await treesAround(workspace, changes)) {
    const output = await gitBytes(workspace, ["diff-tree", "-r", "-M", "-z", "--numstat", ...pair]);
    // A renamed file has an empty name, which its old and its new name follow.
    const records = output.toString().matchAll(/(?:(\d+)\t(\d+)|-\t-)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g);
    for (const [, added = 0, removed = 0, renamedFrom, path = ""] of records) {
      const file = files.get(path) ?? { path, renamedFrom, added: 0, removed: 0 };
      files.set(path, { ...file, added: file.added + Number(added), removed: file.removed + Number(removed) });
    }
  }
  return [...files.values()];
}
