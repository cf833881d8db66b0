// Creates a run from a command's arguments, for `run`, `create` and `session start`.
import { LIMITS } from "../core/limits.ts";
import { readText } from "../files/decode.ts";
import { expandTilde, wfeHome } from "../files/places.ts";
import { chooseLanguage, withoutRepeats } from "../messages/words.ts";
import { createRun, type NewRun } from "../runs/create.ts";
import { withOpenRun } from "../runs/open.ts";
import { loadSettings, type Settings } from "../settings/settings.ts";
import type { RunStore } from "../store/store.ts";
import { splitPair } from "./choice.ts";
import type { Output } from "./output.ts";

interface RunArguments extends Pick<NewRun, "driver" | "runOptions" | "worktree"> {
  /** The template, and then the inputs as `name=value`. */
  args: string[];
  /** Inputs to read from files, as `name=path`. */
  inputFiles?: string[];
}

/** Only the CLI passes the conversation on: a server such as `wfe ui` outlives the conversation that started it. */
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
