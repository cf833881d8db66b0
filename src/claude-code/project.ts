import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";

/** The repository that a folder lies in; outside git, the folder itself. */
export function projectOf(folder: string): string {
  const real = existsSync(folder) ? realpathSync.native(folder) : folder;
  for (let at = real; at !== dirname(at); at = dirname(at)) if (existsSync(join(at, ".git"))) return at;
  return real;
}
