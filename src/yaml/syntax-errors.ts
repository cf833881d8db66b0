// Turns the YAML library's syntax errors into messages about the typing mistake that caused them. The patterns here
// only explain text that the library has refused or that has proved to be no known key; they never read a value.
import type { YAMLError } from "yaml";
import { type Localized, words } from "../messages/localization.ts";
import type { ProblemAndCure, SourceSpan } from "../messages/source-problem.ts";
import type { FaultCollector } from "./fault-collector.ts";

interface CommonYamlMistake extends ProblemAndCure {
  /** Matched against a line that has a syntax error. Its first group is the text to point at. */
  pattern: RegExp;
}

export const UNQUOTED_VARIABLE: CommonYamlMistake = {
  pattern: /^[\s-]*(?:[\w-]+: +(?:\[[^"'{]*)?)?(\{\{.*?\}\})/d,
  what: words("YAML reads a value that starts with {{ as a mapping", "YAML 会把以 {{ 开头的值当成映射"),
  cure: words('put the whole value in quotes: "{{ … }}"', '请给整个值加上引号："{{ … }}"'),
};

const WIDE_COLON: CommonYamlMistake = {
  pattern: /^[\s-]*[A-Za-z_]+ ?(：)/d,
  what: words("the colon after this key is a full-width one", "这个键后面的冒号是全角的"),
  cure: words('type ":" and a space', "请改成半角「:」加一个空格"),
};

export const WIDE_SPACE: CommonYamlMistake = {
  pattern: /^(?:[ -]*|[ -]*\w+:)([\u00a0\u3000]+)/d,
  what: words("this is a full-width or no-break space", "这里是全角空格或不换行空格"),
  cure: words("type ordinary spaces", "请改用半角空格"),
};

const TIGHT_COLON: CommonYamlMistake = {
  pattern: /^[\s-]*[a-z_]+(:)[^\s/]/d,
  what: words("there is no space after this colon", "这个冒号后面缺少空格"),
  cure: words('type ": "', "请写成「: 」"),
};

const COMMON_MISTAKES: CommonYamlMistake[] = [
  {
    pattern: /^ *(\t+)\s*[^\s#]/d,
    what: words("this line is indented with a tab", "这一行用了制表符缩进"),
    cure: words("indent with spaces", "请改用空格缩进"),
  },
  {
    pattern: /^(```)/d,
    what: words("a Markdown fence is not YAML", "Markdown 的代码围栏不是 YAML"),
    cure: words("remove this line", "请删除这一行"),
  },
  WIDE_SPACE,
  WIDE_COLON,
  TIGHT_COLON,
  UNQUOTED_VARIABLE,
  {
    pattern: /^[\s-]*\w+: +[^\s"'[{|>&*#].*?(:)(?: |$)/d,
    what: words('YAML takes ": " in unquoted text for another key', "YAML 会把未加引号的文本中的「: 」当成另一个键"),
    cure: words("put the whole value in quotes, or under |", "请给整个值加上引号，或写在 | 之下"),
  },
  {
    pattern: /^ *(-)\w+:/d,
    what: words("there is no space after this dash", "这个短横线后面缺少空格"),
    cure: words('type "- "', "请写成「- 」"),
  },
];

const QUOTE_IT = words("put the whole value in single quotes, or under |", "请给整个值加上单引号，或写在 | 之下");
const MISALIGNED: [Localized, Localized] = [
  words("this line does not line up with those around it", "这一行与上下文没有对齐"),
  words(
    'give keys of one level the same indent, each with ": " after it',
    "同一层的键缩进要一致，每个键后面都要有「: 」",
  ),
];

function rephrase({ code, message }: YAMLError): [Localized, Localized] {
  if (code === "BAD_DQ_ESCAPE") {
    return [words("in double quotes, a backslash starts an escape", "双引号中的反斜杠会被当成转义"), QUOTE_IT];
  }
  if (code === "BAD_SCALAR_START") {
    return [words("unquoted text cannot start with this character", "未加引号的文本不能以这个字符开头"), QUOTE_IT];
  }
  if (message.includes("closing") && message.includes("quote")) {
    return [
      words("this quote is never closed", "这个引号没有闭合"),
      words("close it; text of several lines goes under |, indented", "请补上引号；多行文本请缩进后写在 | 之下"),
    ];
  }
  if (/end with a [\]}]/.test(message)) {
    return [
      words("a bracket before this place is never closed", "此处之前有一个括号没有闭合"),
      words(`add the missing ${message.at(-1)}`, `请补上 ${message.at(-1)}`),
    ];
  }
  if (message.includes("at node end"))
    return [words("text goes on after the value has ended", "值结束后还有多余的文本"), QUOTE_IT];
  if (/INDENT|IMPLICIT_KEY/.test(code) || /indicator|Implicit|column/.test(message)) return MISALIGNED;
  return [
    words(`this is not valid YAML: ${message}`, `这里不是有效的 YAML：${message}`),
    words("check the indent, quotes and brackets here", "请检查此处的缩进、引号和括号"),
  ];
}

/** Reports the mistake if that part of the file has it, and says whether it did. */
export function reportIfMatches(mistake: CommonYamlMistake, { at, end }: SourceSpan, faults: FaultCollector): boolean {
  const range = mistake.pattern.exec(faults.text.slice(at, Math.min(end, at + 500)))?.indices?.[1];
  if (range) faults.error({ at: at + range[0], end: at + range[1] }, mistake.what, mistake.cure);
  return range !== undefined;
}

function reportMistake({ pos: [from, to] }: YAMLError, faults: FaultCollector): boolean {
  const { text } = faults;
  let at = text.lastIndexOf("\n", from - 1) + 1;
  for (const line of text.slice(at, Math.min(to, at + 2000) + 500).split("\n")) {
    if (COMMON_MISTAKES.some((mistake) => reportIfMatches(mistake, { at, end: at + line.length }, faults))) return true;
    at += line.length + 1;
    if (at >= to) break;
  }
  return false;
}

/** YAML reads a key with a bad colon as text. If that line ends in a comment, the library blames the next line. */
function reportMistakeAbove({ pos: [from] }: YAMLError, faults: FaultCollector): boolean {
  const end = faults.text.lastIndexOf("\n", from - 1);
  const at = faults.text.lastIndexOf("\n", end - 1) + 1;
  const line = faults.text.slice(at, Math.max(at, end));
  return line.includes(" #") && line.search(/\S/) <= from - end - 1 && reportBadColon({ at, end }, faults);
}

/** The position of the error's cause, which is not always where the library gave up. */
function spanOfCause({ code, message, pos: [at, end] }: YAMLError, text: string): SourceSpan {
  if (code === "BAD_DQ_ESCAPE") return { at, end: at + 2 };
  const quote = /closing (["'])quote/.exec(message)?.[1];
  const openingQuote = quote ? text.lastIndexOf(quote, at - 1) : -1;
  if (openingQuote >= 0) return { at: openingQuote, end: openingQuote + 1 };
  // An over-indented key continues the value above it, and that value is what the library blames.
  const below = code === "BLOCK_AS_IMPLICIT_KEY" ? /^[^\n:]*\n +/.exec(text.slice(at, at + 500)) : null;
  const start = at + (below?.[0].length ?? /^ */.exec(text.slice(at, at + 500))?.[0].length ?? 0);
  return { at: start, end: below ? start : end };
}

/** One mistake causes errors in all that follows, so after the first error only common mistakes are reported. */
export function explainSyntax(errors: YAMLError[], faults: FaultCollector): undefined {
  const sorted = errors.toSorted((a, b) => a.pos[0] - b.pos[0]);
  const [first] = sorted;
  if (first && !reportMistake(first, faults) && !reportMistakeAbove(first, faults))
    faults.error(spanOfCause(first, faults.text), ...rephrase(first));
  else for (const error of sorted) reportMistake(error, faults);
}

/** Reports text that was meant as a key and its value, but is valid YAML as it stands. */
export const reportBadColon = (span: SourceSpan, faults: FaultCollector): boolean =>
  [WIDE_SPACE, WIDE_COLON, TIGHT_COLON].some((mistake) => reportIfMatches(mistake, span, faults));
