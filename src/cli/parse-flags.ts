import { parseArgs } from "node:util";
import { WfeError } from "../messages/error.ts";
import { nearest } from "../messages/suggest.ts";
import { type Localized, words } from "../messages/words.ts";
import type { CliCommand, CommandInvocation, FlagDefinition, ParsedFlags } from "./command.ts";
import type { CliOutput } from "./output.ts";

const HELP: FlagDefinition = { short: "h", help: words("Show this help", "显示帮助") };

function usageError(name: string, what: Localized): WfeError {
  return new WfeError("usage", what, words(`See: wfe ${name} --help`, `参见：wfe ${name} --help`));
}

function unknownFlag(name: string, typed: string, known: string[]): WfeError {
  const guess = nearest(typed, known);
  const hint = guess
    ? words(`Did you mean --${guess}?`, `是想写 --${guess} 吗？`)
    : words("Put -- before text that starts with a dash.", "以短横线开头的文本请放在 -- 之后。");
  return usageError(
    name,
    words(`wfe ${name} has no flag ${typed}. ${hint.en}`, `wfe ${name} 没有选项 ${typed}。${hint.zh}`),
  );
}

/** A flag with an optional value takes the next word only if that looks like `host:port`. Else its value is empty. */
function attachOptionalValues(typed: string[], known: Map<string, FlagDefinition>): string[] {
  return typed.map((word, at) => {
    const optional = word.startsWith("--") && known.get(word.slice(2))?.value?.startsWith("[");
    return optional && !/^[^=\s]*:\d+$/.test(typed[at + 1] ?? "") ? `${word}=` : word;
  });
}

function flagsOf(name: string, given: Map<string, string[]>): ParsedFlags {
  const text = (flag: string): string | undefined => given.get(flag)?.at(-1);
  return {
    has: (flag) => given.has(flag),
    text,
    all: (flag) => given.get(flag) ?? [],
    number(flag, { min = 0, fractional = false } = {}) {
      const typed = text(flag);
      if (typed === undefined) return undefined;
      if ((fractional ? /^(\d+\.?\d*|\.\d+)$/ : /^\d+$/).test(typed) && Number(typed) >= min) return Number(typed);
      const kind = fractional ? words("a number", "数字") : words("a whole number", "整数");
      throw usageError(
        name,
        words(
          `--${flag} takes ${kind.en} of at least ${min}, not "${typed}".`,
          `--${flag} 需要不小于 ${min} 的${kind.zh}，而不是「${typed}」。`,
        ),
      );
    },
  };
}

/** Splits what was typed after the command's name into arguments and flags. */
export async function parseCommandLine(
  name: string,
  command: CliCommand,
  typed: string[],
  out: CliOutput,
): Promise<CommandInvocation> {
  await out.useConfiguredLanguage();
  const known = new Map(Object.entries({ ...command.flags, help: HELP }));
  const options = Object.fromEntries(
    [...known].map(([flag, { value, short }]) => [
      flag,
      { type: value ? ("string" as const) : ("boolean" as const), ...(short && { short }) },
    ]),
  );
  const parsed = parseArgs({ args: attachOptionalValues(typed, known), options, strict: false, tokens: true });
  const given = new Map<string, string[]>();
  for (const token of parsed.tokens) {
    if (token.kind !== "option") continue;
    const flag = known.get(token.name);
    if (!flag) throw unknownFlag(name, token.rawName, [...known.keys()]);
    if (flag.value && (token.value === undefined || (!token.inlineValue && token.value.startsWith("--")))) {
      throw usageError(
        name,
        words(`${token.rawName} needs ${flag.value}.`, `${token.rawName} 后面需要 ${flag.value}。`),
      );
    }
    if (!flag.value && token.inlineValue) {
      throw usageError(name, words(`${token.rawName} takes no value.`, `${token.rawName} 不接受取值。`));
    }
    given.set(token.name, [...(given.get(token.name) ?? []), token.value ?? ""]);
  }
  return { args: parsed.positionals, flags: flagsOf(name, given), out };
}
