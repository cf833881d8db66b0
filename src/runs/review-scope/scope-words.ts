// Splits what a user typed as the scope of a review into the words that may name a path or a revision.

/** A comma within braces belongs to a pattern. */
const WORD = /(?:\{[^{}\s]*\}|[^\s,，、])+/g;
const JOINING_WORDS = /(?<!\S)(?:and|in)(?!\S)|以及|[和与及；;]/g;
const PUNCTUATION = /^[`"'(（「“]+|(?<=[^./])\.$|[`"')）」”。:：?？!！]+$/g;
/** In Chinese, nothing but the change of script parts a path from the words around it. */
const ASCII_NAME = /[\w.@~^*/-]+/g;
const MAX_ALTERNATIVES = 50;

/** What the template itself calls its default. */
export const DEFAULT_PHRASE =
  /^(?:(?:the )?uncommitted changes(?:, else| or, if there are none,) the last commit|尚?未提交的改动[，；]?(?:如果|若)?没有[，,]?[就则]?是?最近一次提交)[.。]?$/i;

const PHRASES: [RegExp, string][] = [
  [/\b(?:the )?(?:last|latest) (\d+) commits\b/gi, "HEAD~$1..HEAD"],
  [/最[近后新]的? ?(\d+) ?[次个]提交/g, "HEAD~$1..HEAD"],
  [/\b(?:the |my )?(?:last|latest|most recent) commit\b|(?:最[近后新]的?一次|最新的?|上一?次)的?提交/gi, "HEAD"],
  [/\b(?:the |my )?uncommitted (?:changes|work)\b|尚?未提交的?(?:改动|修改|更改)/gi, "uncommitted"],
  [/\b(?:the |my )?staged changes\b|已?暂存的?(?:改动|修改|更改)/gi, "staged"],
];

/** `a.{js,ts}` stands for `a.js` and `a.ts`, as in a shell. */
function alternativesOf(word: string): string[] {
  const [, start, choices, end] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(word) ?? [];
  if (choices === undefined) return [word];
  const ends = alternativesOf(end ?? "");
  const all = choices.split(",").flatMap((choice) => ends.map((rest) => `${start}${choice}${rest}`));
  return all.length > MAX_ALTERNATIVES ? [word] : all;
}

export const plainWords = (typed: string): string[] =>
  (typed.match(WORD) ?? []).filter((word) => word !== "--").flatMap(alternativesOf);

/** The words without punctuation or "and", and with a revision for each phrase such as "the last commit". */
export function wordsOfSentence(typed: string): string[] {
  const text = PHRASES.reduce((rest, [phrase, revision]) => rest.replace(phrase, ` ${revision} `), typed);
  return plainWords(text.replace(JOINING_WORDS, " ")).flatMap((word) => word.replace(PUNCTUATION, "") || []);
}

/** All that may be a name within a description, such as the path in `src/a.js:12` or in `检查src/a.js的错误`. */
export function namesWithin(typed: string): string[] {
  const words = wordsOfSentence(typed);
  const parts = words.flatMap((word) => word.match(ASCII_NAME) ?? []).map((part) => part.replace(PUNCTUATION, ""));
  return [...new Set([...words, ...parts])].filter((name) => /[\p{L}\p{N}]/u.test(name));
}
