// Finds the paths that git ignores only because of a rule that it did not have when the run began.
import { isAbsolute } from "node:path";
import { tryGit } from "./git.ts";
import { textOfBytes } from "./path-bytes.ts";
import type { RunGitContext } from "./run-objects.ts";
import { ignoredAtStart } from "./snapshot.ts";
import { startOf } from "./tree-start.ts";

/** The lines that a file of rules had at the start. Undefined where that is unknown, as for the user's global rules. */
async function rulesAtStart(workspace: RunGitContext, tree: string, source: string): Promise<string[] | undefined> {
  const linesOf = (text: string | undefined) => text?.split("\n").map((line) => line.trim());
  if (source.endsWith("/info/exclude")) return linesOf(startOf(workspace)?.exclude);
  if (isAbsolute(source) || ignoredAtStart(workspace)(source)) return undefined;
  return linesOf(textOfBytes((await tryGit(workspace, ["cat-file", "blob", `${tree}:${source}`])).stdout));
}

/** Those of the `ignored` paths that a new rule hides, each with that rule's file. `startTree` has the files at the start. */
export async function hiddenByNewRules(
  workspace: RunGitContext,
  startTree: string,
  ignored: string[],
): Promise<Map<string, string>> {
  const hidden = new Map<string, string>();
  if (ignored.length === 0) return hidden;
  // Without `./`, git would read a name that starts with a colon as a pathspec's options.
  const input = ignored.map((path) => `./${path}\0`).join("");
  const { stdout } = await tryGit(workspace, ["check-ignore", "--verbose", "-z", "--stdin"], { input });
  const earlier = new Map<string, string[] | undefined>();
  for (const [, source = "", rule = "", path = ""] of textOfBytes(stdout).matchAll(
    /([^\0]*)\0\d*\0([^\0]*)\0\.\/([^\0]*)\0/g,
  )) {
    if (!earlier.has(source)) earlier.set(source, await rulesAtStart(workspace, startTree, source));
    if (earlier.get(source)?.includes(rule.trim()) === false) hidden.set(path, source);
  }
  return hidden;
}
