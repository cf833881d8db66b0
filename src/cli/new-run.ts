// Creates a run from a command's arguments, for `run`, `create` and `session start`.
import { LIMITS } from "../core/limits.ts";
import { readText } from "../files/decode.ts";
import { expandTilde, wfeHome } from "../files/paths.ts";
import { chooseLanguage, withoutRepeats } from "../messages/localization.ts";
import { type CreateRunOptions, createRun } from "../runs/create.ts";
import { withOpenRun } from "../runs/open.ts";
import { loadSettings, type Settings } from "../settings/load-settings.ts";
import type { RunStore } from "../store/store.ts";
import { splitPair } from "./argument-and-stdin-readers.ts";
import type { CliOutput } from "./output.ts";

interface RunArguments extends Pick<CreateRunOptions, "driver" | "runOptions" | "worktree"> {
  /** The template, and then the inputs as `name=value`. */
  args: string[];
  /** Inputs to read from files, as `name=path`. */
  inputFiles?: string[];
}

/** Only the CLI passes the conversation on: a server such as `wfe ui` outlives the conversation that started it. */
const conversation: CreateRunOptions["conversation"] = async (language) =>
  (await import("../claude-code/transcript.ts")).recentConversation(language);

export async function withNewRun<T>(
  { args: [template = "", ...pairs], inputFiles = [], ...rest }: RunArguments,
  out: CliOutput,
  work: (store: RunStore, settings: Settings) => Promise<T> | T,
): Promise<T> {
  const settings = await loadSettings(wfeHome(), out.tell);
  out.setLanguage(chooseLanguage(settings.language, [template, ...pairs]));
  const inputs = new Map(pairs.map(splitPair));
  for (const [name, path] of inputFiles.map(splitPair)) inputs.set(name, readText(expandTilde(path), LIMITS.textBytes));
  const warn = withoutRepeats(out.tell);
  const store = await createRun({ template, inputs, settings, warn, conversation, ...rest });
  out.setLanguage(store.run.language);
  return withOpenRun(store, () => work(store, settings));
}
