// Parses YAML text into our tree. `lenientLexer` and `composerOf` patch private members of the `yaml` library, which any
// release of it may change, so package.json pins its exact version. Before raising that version, run the tests of both
// patches: "as PyYAML reads it", and test/template/limits.test.ts.
import { Composer, type CST, type Document, Lexer, Parser } from "yaml";
import { LIMITS } from "../core/limits.ts";
import { type Localized, words } from "../messages/localization.ts";
import type { SourceProblem } from "../messages/source-problem.ts";
import { treeOf } from "./build-resolved-tree.ts";
import type { FaultCollector } from "./fault-collector.ts";
import { explainSyntax } from "./syntax-errors.ts";
import type { YamlNode } from "./tree.ts";

/** The YAML library needs a hundred times a file's size in memory, so a file is measured as it is parsed. */
const MAX_LEVELS = 100;
const MAX_LINES = 500_000;
const MAX_COLLECTIONS = 100_000;
const MAX_TOKENS = 1_000_000;

export const SPLIT_ADVICE = words(
  "use for_each for steps that repeat, or divide the work into several runs",
  "重复的步骤请改用 for_each，或把工作拆成多次运行",
);

export const TOO_MANY_STEPS = words(
  `a run is limited to ${LIMITS.steps} steps`,
  `一次运行最多只能有 ${LIMITS.steps} 个步骤`,
);

const tooMany = (at: number, max: number, things: Localized, cure = SPLIT_ADVICE): SourceProblem => ({
  at,
  end: at,
  what: words(`this is past the limit of ${max} ${things.en}`, `此处超过了 ${max} ${things.zh}的上限`),
  cure,
});

/** Checks the limits that need no parsing: the number of lines, and of dashes under `steps:`. */
function checkLineLimits(text: string): SourceProblem | undefined {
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
function tokenLimitChecker(parser: Parser): () => SourceProblem | undefined {
  let [tokens, collections, lastOffset] = [0, 0, -1];
  return () => {
    const { stack, offset: at } = parser;
    if (stack.length > MAX_LEVELS) {
      const cure = words("look for brackets that are never closed", "请检查是否有未闭合的括号");
      return tooMany(at, MAX_LEVELS, words("levels of nesting", "层嵌套"), cure);
    }
    const innermost = stack.at(-1);
    if (innermost && "items" in innermost) {
      const over = innermost.items[LIMITS.steps];
      if (over?.value ?? over?.key)
        return tooMany(at, LIMITS.steps, words("steps or entries in one list", "个步骤或条目"));
      if (innermost.offset > lastOffset) [collections, lastOffset] = [collections + 1, innermost.offset];
      if (collections > MAX_COLLECTIONS)
        return tooMany(at, MAX_COLLECTIONS, words("lists and mappings", "个列表或映射"));
    }
    return ++tokens > MAX_TOKENS ? tooMany(at, MAX_TOKENS, words("YAML tokens", "个 YAML 记号")) : undefined;
  };
}

const MAX_ERRORS = 300;
/** A file with syntax errors is parsed again with the lenient lexer, unless it is larger than this. */
const MAX_LENIENT_CHARACTERS = 500_000;

type LexerScanMethodName = "parseQuotedScalar" | "parseFlowCollection";

/** Accepts continuation lines of quoted text and of brackets at any indent, as `engine.py`'s PyYAML does. */
function lenientLexer(): Lexer {
  const lexer = new Lexer();
  const inner = lexer as unknown as { indentNext: number } & Record<
    LexerScanMethodName,
    () => Generator<string, unknown>
  >;
  for (const name of ["parseQuotedScalar", "parseFlowCollection"] as const) {
    const scan = inner[name].bind(lexer);
    inner[name] = function* () {
      const { indentNext } = inner;
      inner.indentNext = 0;
      const next = yield* scan();
      inner.indentNext = indentNext;
      return next;
    };
  }
  return lexer;
}

/** A composer that keeps only the first errors, since a million of them would fill the heap. */
function composerOf(strict: boolean): Composer {
  // The library's own search for repeated keys is quadratic.
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, strict });
  const inner = composer as unknown as { onError(...report: unknown[]): void };
  const { onError } = inner;
  let errors = 0;
  inner.onError = (source, code, message, isWarning) => {
    if (!isWarning && errors++ < MAX_ERRORS) onError(source, code, message);
  };
  return composer;
}

function documentsOf(text: string, strict: boolean): Document.Parsed[] | SourceProblem {
  const parser = new Parser();
  const parsed: CST.Token[] = [];
  const check = tokenLimitChecker(parser);
  let parts = 0;
  for (const lexeme of (strict ? new Lexer() : lenientLexer()).lex(text)) {
    for (const token of parser.next(lexeme)) {
      parsed.push(token);
      if (token.type === "error" || token.type === "document") parts++;
    }
    const excess = check();
    if (excess) return excess;
    if (parts > MAX_ERRORS) break;
  }
  return [...composerOf(strict).compose([...parsed, ...parser.end()], true, text.length)];
}

const errorsOf = (documents: Document.Parsed[]): Document["errors"] => documents.flatMap(({ errors }) => errors);

/** Parses `faults.text`. On a syntax error, adds the error to `faults` and returns undefined. */
export function readYaml(faults: FaultCollector): YamlNode | undefined {
  const { text } = faults;
  let documents = checkLineLimits(text) ?? documentsOf(text, true);
  if (!Array.isArray(documents)) return faults.error(documents, documents.what, documents.cure);
  const errors = errorsOf(documents);
  if (errors.length > 0) {
    const lenient = text.length <= MAX_LENIENT_CHARACTERS && documentsOf(text, false);
    if (!Array.isArray(lenient) || errorsOf(lenient).length > 0) return explainSyntax(errors, faults);
    documents = lenient;
  }
  const [first, second] = documents.filter(({ contents }) => contents && contents.range[0] < contents.range[1]);
  if (second) {
    return faults.error(
      { at: second.range[0], end: second.range[0] + 3 },
      words("a second YAML document starts here", "这里开始了第二个 YAML 文档"),
      words("remove this line, or indent it if it belongs to a prompt", "请删除这一行；若它属于提示词，请加上缩进"),
    );
  }
  return treeOf(first?.contents ?? null, faults);
}
