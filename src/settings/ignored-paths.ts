// The `ignore` setting: files that other programs keep rewriting. A change to one is a step's only if its edit tool
// named the file.
import ignore from "ignore";
import { loadSettings } from "./load-settings.ts";

/** Obsidian's workspace files, Finder's, and the swap and backup files of Vim and Emacs. */
const ALWAYS_IGNORED = ["**/.obsidian/workspace*", ".DS_Store", ".*.sw[a-p]", "*~", ".#*", "\\#*#"];

/** Returns a test for paths from the repository's root. */
export async function ignoreMatcher(home: string): Promise<(path: string) => boolean> {
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(ALWAYS_IGNORED);
  patterns.add((await loadSettings(home)).ignore ?? []);
  return (path) => patterns.ignores(path);
}
