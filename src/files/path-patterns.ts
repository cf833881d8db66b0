// Matches paths against the patterns of `writes` and `protect`, which are in gitignore syntax.
import ignore, { type Ignore } from "ignore";
import type { PatternTest } from "../core/write-limits.ts";
import { USUAL_TEST_PATTERNS, USUAL_TESTS } from "./usual-test-files.ts";

const expanded = (patterns: string[]): string[] =>
  patterns.flatMap((each) => (each === USUAL_TESTS ? USUAL_TEST_PATTERNS : each));

const compiled = new WeakMap<string[], Ignore>();

/** A pattern also matches the path that it spells, so a variable can hold a name such as `app/[id].tsx`. */
export const matchesPatterns: PatternTest = (patterns, path) => {
  // A Mac may store a name in another Unicode form than the one that was typed.
  const [name, normal] = [path.normalize(), patterns.map((each) => each.normalize().replace(/^(!?)\.\//, "$1/"))];
  const rules = compiled.get(patterns) ?? ignore({ ignorecase: false, allowRelativePaths: true }).add(expanded(normal));
  compiled.set(patterns, rules);
  return rules.ignores(name) || normal.some((each) => each.replace(/^\//, "") === name);
};
