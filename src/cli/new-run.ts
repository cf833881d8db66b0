// From the words of a command line to a new run.
import { LIMITS } from "../core/limits.ts";
import { readText } from "../files/decode.ts";
import { expandTilde, wfeHome } from "../files/places.ts";
import { WfeError } from "../messages/error.ts";
import { oneLine } from "../messages/text.ts";
import { chooseLanguage, withoutRepeats, words } from "../messages/words.ts";
import { createRun, type NewRun } from "../runs/create.ts";
import { withOpenRun } from "../runs/open.ts";
import { loadSettings, type Settings } from "../settings/settings.ts";
import type { RunStore } from "../store/store.ts";
import type { Output } from "./output.ts";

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

interface RunArguments extends Pick<NewRun, "driver" | "options" | "worktree"> {
  /** The template, and then the inputs as `name=value`. */
  args: string[];
  /** Inputs to read from files, as `name=path`. */
  inputFiles?: string[];
}

/** Only a command has one: a server such as `wfe ui` outlives the conversation that may have started it. */
const conversation: NewRun["conversation"] = async (language) =>
  (await import("../claude-code/transcript.ts")).recentConversation(language);

export async function withNewRun<T>(
  { args: [template = "", ...pairs], inputFiles = [], ...rest }: RunArguments,
  out: Output,
  work: (store: RunStore, settings: Settings) => Promise<T> | T,
): Promise<T> {
  const settings = await loadSettings(wfeHome(), out.tell);
  out.speak(chooseLanguage(settings.language, [template, ...pairs]));
  const inputs = new Map(pairs.map(splitPair));
  for (const [name, path] of inputFiles.map(splitPair)) inputs.set(name, readText(expandTilde(path), LIMITS.textBytes));
  const warn = withoutRepeats(out.tell);
  const store = await createRun({ template, inputs, settings, warn, conversation, ...rest });
  out.speak(store.run.language);
  return withOpenRun(store, () => work(store, settings));
}
