import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** The top folder of the repository that a folder lies in; outside git, the folder itself. */
export function repositoryRoot(folder: string): string {
  for (let at = folder; ; at = dirname(at)) {
    if (existsSync(join(at, ".git"))) return at;
    if (at === dirname(at)) return folder;
  }
}
