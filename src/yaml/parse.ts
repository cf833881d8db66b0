// Parses YAML text into our tree. `lenientLexer` and `composerOf` patch private members of the `yaml` library, which any
// release of it may change, so package.json pins its exact version. Before raising that version, run the tests of both
// patches: "as PyYAML reads it", and test/template/limits.test.ts.
import { Composer, type CST, type Document, Lexer, Parser } from "yaml";
import type { SourceProblem } from "../messages/source-problem.ts";
import { words } from "../messages/words.ts";
import { treeOf } from "./aliases.ts";
import type { Faults } from "./faults.ts";
import { checkLineLimits, tokenLimitChecker } from "./limits.ts";
import { explainSyntax } from "./syntax-errors.ts";
import type { YamlNode } from "./tree.ts";

const MAX_ERRORS = 300;
/** A file with syntax errors is parsed again with the lenient lexer, unless it is larger than this. */
const MAX_LENIENT_CHARACTERS = 500_000;

type LexerScanMethod = "parseQuotedScalar" | "parseFlowCollection";

/**
 * A lexer that accepts continuation lines of quoted text and of brackets at any indent, as `engine.py`'s PyYAML does.
 */
function lenientLexer(): Lexer {
  const lexer = new Lexer();
  const inner = lexer as unknown as { indentNext: number } & Record<LexerScanMethod, () => Generator<string, unknown>>;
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
export function readYaml(faults: Faults): YamlNode | undefined {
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
