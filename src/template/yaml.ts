import { Composer, type CST, type Document, Lexer, Parser } from "yaml";
import { LIMITS } from "../core/limits.ts";
import { type Words, words } from "../messages/words.ts";
import { treeOf } from "./aliases.ts";
import type { Faults } from "./faults.ts";
import type { Node } from "./tree.ts";
import { explainSyntax } from "./yaml-mistakes.ts";

const MOST_LEVELS = 100;
const MOST_TOKENS = 1_000_000;

export const SPLIT_IT = words(
  "use for_each for steps that repeat, or divide the work into several runs",
  "重复的步骤请改用 for_each，或把工作拆成多次运行",
);

export const TOO_MANY_STEPS = words(
  `a run is limited to ${LIMITS.steps} steps`,
  `一次运行最多只能有 ${LIMITS.steps} 个步骤`,
);

/** The limit that the parser has passed. Asked as it goes, because the library needs 100 times a file's size. */
function limitPassed({ stack }: Parser, tokens: number): [Words, Words] | undefined {
  if (stack.length > MOST_LEVELS) {
    return [
      words(`the YAML is nested past the limit of ${MOST_LEVELS} levels`, `YAML 嵌套超过了 ${MOST_LEVELS} 层的上限`),
      words("look for brackets that are never closed", "请检查是否有未闭合的括号"),
    ];
  }
  const list = stack[2];
  if (list && "items" in list && list.items.length > LIMITS.steps + 1) {
    return [
      words(
        `this list is past the limit of ${LIMITS.steps} steps or entries`,
        `此列表超过了 ${LIMITS.steps} 个步骤或条目的上限`,
      ),
      SPLIT_IT,
    ];
  }
  if (tokens <= MOST_TOKENS) return undefined;
  return [
    words(`the file is past the limit of ${MOST_TOKENS} YAML tokens`, `文件超过了 ${MOST_TOKENS} 个 YAML 记号的上限`),
    SPLIT_IT,
  ];
}

function documentsOf(faults: Faults): Document.Parsed[] | undefined {
  const parser = new Parser();
  const parsed: CST.Token[] = [];
  let tokens = 0;
  for (const lexeme of new Lexer().lex(faults.text)) {
    const at = parser.offset;
    for (const token of parser.next(lexeme)) parsed.push(token);
    const limit = limitPassed(parser, ++tokens);
    if (limit) return faults.error({ at, end: at }, ...limit);
  }
  parsed.push(...parser.end());
  // The library's own search for repeated keys is quadratic.
  return [...new Composer({ schema: "failsafe", uniqueKeys: false }).compose(parsed, true, faults.text.length)];
}

/** The tree of the file that `faults` is for, unless its syntax is at fault. */
export function readYaml(faults: Faults): Node | undefined {
  const documents = documentsOf(faults);
  if (!documents) return undefined;
  const errors = documents.flatMap((document) => document.errors);
  if (errors.length > 0) return explainSyntax(errors, faults);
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
