// The oldest git that wfe supports, for the tests that must also pass on it.
import { installFromConda } from "./conda.mjs";

/** The folder that holds git 2.34, installed once into `.cache`. Undefined where it cannot be had, unless `CI` is set. */
export function oldGitFolder() {
  const folder = installFromConda("git-2.34", "git=2.34.1", "git");
  if (folder === undefined && process.env.CI) throw new Error("git 2.34 could not be installed from conda-forge.");
  if (folder === undefined) console.warn("git 2.34 could not be installed, so this test uses the system's git.");
  return folder;
}
