// A run's object folders: the one in its own folder, and those for large content outside `<home>`. It has more than one
// of the second kind once `<home>` has moved, and some of them may then be on another machine.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const linesOf = (file: string): string[] =>
  existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];

export const objectFoldersOf = (objects: string): string[] => [
  objects,
  ...new Set(linesOf(join(objects, "info", "alternates"))),
];

/** The file in which a folder for large content names the object folder that it was made for. */
export const ownerFile = (largeFolder: string): string => join(largeFolder, "owner");

/** Removes the folders for large content that the run made before it moved. Those of a run that it is a copy of stay. */
export function removeFoldersFromBeforeMove(objects: string): void {
  for (const folder of objectFoldersOf(objects).slice(1)) {
    const [owner] = linesOf(ownerFile(folder));
    if (owner && !existsSync(owner) && basename(dirname(owner)) === basename(dirname(objects)))
      rmSync(folder, { recursive: true, force: true });
  }
}
