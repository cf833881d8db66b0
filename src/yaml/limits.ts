// The YAML library needs a hundred times a file's size in memory, so a file is measured before and while it is parsed.
import type { Parser } from "yaml";
import { LIMITS } from "../core/limits.ts";
import type { SourceProblem } from "../messages/source-problem.ts";
import { type Localized, words } from "../messages/words.ts";

const MAX_LEVELS = 100;
const MAX_LINES = 500_000;
const MAX_COLLECTIONS = 100_000;
const MAX_TOKENS = 1_000_000;

/** The advice for a template that is too large. */
export const SPLIT_ADVICE = words(
  "use for_each for steps that repeat, or divide the work into several runs",
  "重复的步骤请改用 for_each，或把工作拆成多次运行",
);

export const TOO_MANY_STEPS = words(
  `a run is limited to ${LIMITS.steps} steps`,
  `一次运行最多只能有 ${LIMITS.steps} 个步骤`,
);

const tooMany = (at: number, max: number, things: Localized): SourceProblem => ({
  at,
  end: at,
  what: words(`this is past the limit of ${max} ${things.en}`, `此处超过了 ${max} ${things.zh}的上限`),
  cure: SPLIT_ADVICE,
});

/** Checks the limits that need no parsing: the number of lines, and of dashes under `steps:`. */
export function checkLineLimits(text: string): SourceProblem | undefined {
  if (text.length < LIMITS.steps) return undefined;
  const start = /^steps:.*\n(?: *(?:#.*)?\n){0,100}( *-)\s/m.exec(text);
  let dash = start?.[1];
  let [lines, steps] = [0, 0];
  for (let at = text.indexOf("\n") + 1; at > 0; at = text.indexOf("\n", at) + 1) {
    if (++lines > MAX_LINES) return tooMany(at, MAX_LINES, words("lines", "行"));
    if (!start || !dash || at <= start.index) continue;
    if (/\w/.test(text.charAt(at))) dash = undefined;
    else if (text.startsWith(dash, at) && ++steps > LIMITS.steps) {
      const dashAt = at + dash.length - 1;
      return { at: dashAt, end: dashAt, what: TOO_MANY_STEPS, cure: SPLIT_ADVICE };
    }
  }
  return undefined;
}

/** Returns a function that checks the limits on depth and size. Call it after each token that the parser takes. */
export function tokenLimitChecker(parser: Parser): () => SourceProblem | undefined {
  let [tokens, collections, newest] = [0, 0, -1];
  return () => {
    const { stack, offset: at } = parser;
    if (stack.length > MAX_LEVELS) {
      return {
        ...tooMany(at, MAX_LEVELS, words("levels of nesting", "层嵌套")),
        cure: words("look for brackets that are never closed", "请检查是否有未闭合的括号"),
      };
    }
    const innermost = stack.at(-1);
    if (innermost && "items" in innermost) {
      const over = innermost.items[LIMITS.steps];
      if (over?.value ?? over?.key)
        return tooMany(at, LIMITS.steps, words("steps or entries in one list", "个步骤或条目"));
      if (innermost.offset > newest) [collections, newest] = [collections + 1, innermost.offset];
      if (collections > MAX_COLLECTIONS)
        return tooMany(at, MAX_COLLECTIONS, words("lists and mappings", "个列表或映射"));
    }
    return ++tokens > MAX_TOKENS ? tooMany(at, MAX_TOKENS, words("YAML tokens", "个 YAML 记号")) : undefined;
  };
}
