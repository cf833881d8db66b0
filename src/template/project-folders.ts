import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { userHome } from "../files/places.ts";

/**
 * The folders in which a project's `.workflows` and `.claude` count, nearest first: from `cwd` up to the root of its
 * repository. Outside git, only parents below the user's home count, since anyone can write to one such as /tmp.
 */
export function projectFolders(cwd: string): string[] {
  const folders: string[] = [];
  for (let folder = cwd; folder !== folders.at(-1); folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, ".git"))) return folders;
  }
  return folders.filter((folder) => folder === cwd || folder.startsWith(join(userHome(), "/")));
}
