// Turns the YAML library's complaints into the slip that caused them.
import type { YAMLError } from "yaml";
import { type Localized, words } from "../messages/words.ts";
import type { Faults } from "./faults.ts";
import type { SourceSpan } from "./tree.ts";

interface Slip {
  /** Tried on a line that the library complains of. Its group is the place. */
  pattern: RegExp;
  what: Localized;
  cure: Localized;
}

const UNQUOTED: Slip = {
  pattern: /^[\s-]*(?:[\w-]+: +(?:\[[^"'{]*)?)?(\{\{.*?\}\})/d,
  what: words("YAML reads a value that starts with {{ as a mapping", "YAML 会把以 {{ 开头的值当成映射"),
  cure: words('put the whole value in quotes: "{{ … }}"', '请给整个值加上引号："{{ … }}"'),
};

const WIDE_COLON: Slip = {
  pattern: /^[\s-]*[A-Za-z_]+ ?(：)/d,
  what: words("the colon after this key is a full-width one", "这个键后面的冒号是全角的"),
  cure: words('type ":" and a space', "请改成半角「:」加一个空格"),
};

const WIDE_SPACE: Slip = {
  pattern: /^(?:[ -]*|[ -]*\w+:)([\u00a0\u3000]+)/d,
  what: words("this is a full-width or no-break space", "这里是全角空格或不换行空格"),
  cure: words("type ordinary spaces", "请改用半角空格"),
};

const TIGHT_COLON: Slip = {
  pattern: /^[\s-]*[a-z_]+(:)[^\s/]/d,
  what: words("there is no space after this colon", "这个冒号后面缺少空格"),
  cure: words('type ": "', "请写成「: 」"),
};

const SLIPS: Slip[] = [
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
  UNQUOTED,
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

function inOurWords({ code, message }: YAMLError): [Localized, Localized] {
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

function report({ pattern, what, cure }: Slip, line: string, at: number, faults: Faults): boolean {
  const place = pattern.exec(line.slice(0, 500))?.indices?.[1];
  if (place) faults.error({ at: at + place[0], end: at + place[1] }, what, cure);
  return place !== undefined;
}

/** Reports a known slip on the lines of an error. */
function reportSlip({ pos: [from, to] }: YAMLError, faults: Faults): boolean {
  const { text } = faults;
  let at = text.lastIndexOf("\n", from - 1) + 1;
  for (const line of text.slice(at, Math.min(to, at + 2000) + 500).split("\n")) {
    if (SLIPS.some((slip) => report(slip, line, at, faults))) return true;
    at += line.length + 1;
    if (at >= to) break;
  }
  return false;
}

/** A key with a bad colon is text to YAML, and after a comment it is the next key that the library blames. */
function reportSlipAbove({ pos: [from] }: YAMLError, faults: Faults): boolean {
  const end = faults.text.lastIndexOf("\n", from - 1);
  const at = faults.text.lastIndexOf("\n", end - 1) + 1;
  const line = faults.text.slice(at, Math.max(at, end));
  return line.includes(" #") && line.search(/\S/) <= from - end - 1 && reportBadColon({ at, end }, faults);
}

/** Where the cause stands, which is not always where the library gave up. */
function placeOf({ code, message, pos: [at, end] }: YAMLError, text: string): SourceSpan {
  if (code === "BAD_DQ_ESCAPE") return { at, end: at + 2 };
  const quote = /closing (["'])quote/.exec(message)?.[1];
  const opening = quote ? text.lastIndexOf(quote, at - 1) : -1;
  if (opening >= 0) return { at: opening, end: opening + 1 };
  // An over-indented key continues the value above it, and that value is what the library blames.
  const below = code === "BLOCK_AS_IMPLICIT_KEY" ? /^[^\n:]*\n +/.exec(text.slice(at, at + 500)) : null;
  const start = at + (below?.[0].length ?? /^ */.exec(text.slice(at, at + 500))?.[0].length ?? 0);
  return { at: start, end: below ? start : end };
}

/** One slip upsets all that follows it, so after the first error only known slips are told. */
export function explainSyntax(errors: YAMLError[], faults: Faults): undefined {
  const sorted = errors.toSorted((a, b) => a.pos[0] - b.pos[0]);
  const [first] = sorted;
  if (first && !reportSlip(first, faults) && !reportSlipAbove(first, faults))
    faults.error(placeOf(first, faults.text), ...inOurWords(first));
  else for (const error of sorted) reportSlip(error, faults);
}

export function unquotedVariable(span: SourceSpan, faults: Faults): void {
  faults.error(span, UNQUOTED.what, UNQUOTED.cure);
}

/** YAML takes such a space for part of the key, which then lands on another level. */
export function reportWideIndent({ at, end }: SourceSpan, faults: Faults): void {
  report(WIDE_SPACE, faults.text.slice(at, end), at, faults);
}

/** Reports text that was meant as a key and its value, but is valid YAML as it stands. */
export function reportBadColon({ at, end }: SourceSpan, faults: Faults): boolean {
  return [WIDE_SPACE, WIDE_COLON, TIGHT_COLON].some((slip) => report(slip, faults.text.slice(at, end), at, faults));
}
