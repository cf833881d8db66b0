// The folders in which a project's `.workflows` and `.claude` count, nearest first: from `cwd` up to the root of its
// repository. Outside git, only parents below the user's home count, since anyone can write to a parent such as /tmp.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { repositoryRoot, userHome } from "../files/paths.ts";

export function projectFolders(cwd: string): string[] {
  const root = repositoryRoot(cwd);
  const prefix = existsSync(join(root, ".git")) ? root : join(userHome(), "/");
  const folders = [cwd];
  for (let at = dirname(cwd); at !== folders.at(-1) && at.startsWith(prefix); at = dirname(at)) folders.push(at);
  return folders;
}
