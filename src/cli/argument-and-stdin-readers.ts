// Reading single arguments of a command, and its stdin.
import { fstatSync } from "node:fs";
import { LIMITS } from "../core/limits.ts";
import { readUpTo } from "../files/streams.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { reportTooLarge } from "../store/large-result-files.ts";

/** Returns `typed` if it is allowed, and else throws a usage error that names the argument or flag `name`. */
export function oneOf<T extends string>(allowed: readonly T[], typed: string | undefined, name: string): T {
  const found = allowed.find((word) => word === typed);
  if (found) return found;
  const shown = oneLine(typed ?? "", 60);
  throw new WfeError(
    "usage",
    words(`${name} cannot be "${shown}".`, `${name} 不能是「${shown}」。`),
    words(`Use one of: ${allowed.join(", ")}`, `可用的值：${allowed.join("、")}`),
  );
}

/** Splits `name=value` at its first `=`. */
export function splitPair(word: string): [string, string] {
  const at = word.indexOf("=");
  if (at > 0) return [word.slice(0, at), word.slice(at + 1)];
  const shown = oneLine(word, 60);
  throw new WfeError(
    "usage",
    words(`"${shown}" is not of the form name=value.`, `「${shown}」不是 名称=值 的形式。`),
    word.includes("＝")
      ? words("Use a half-width = after the name.", "名称后请使用半角的 =。")
      : words('Quote a value that has spaces: task="fix the login"', '含空格的值请加引号：task="修复 登录"'),
  );
}

/** The JSON of the report that a step's `verify` command gets on stdin. Empty if stdin is a terminal. */
export function reportOnStdin(): string {
  // JSON's escapes can make a report several times as long as its text.
  return fstatSync(0).isCharacterDevice() ? "" : readUpTo(0, 8 * LIMITS.textBytes).toString();
}

/** Returns the argument itself, or all of stdin if the argument is `-`. */
export function textOrStdin(word: string | undefined): string | undefined {
  if (word !== "-") return word;
  const bytes = readUpTo(0, LIMITS.textBytes);
  if (bytes.length > LIMITS.textBytes) throw reportTooLarge();
  return bytes.toString();
}
