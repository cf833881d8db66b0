// Creates a run from a command's arguments, for `run`, `create` and `session start`.
import { wfeHome } from "../files/paths.ts";
import { chooseLanguage, withoutRepeats, words } from "../messages/localization.ts";
import { type CreateRunOptions, createRun } from "../runs/create.ts";
import { withOpenRun } from "../runs/open.ts";
import { loadSettings, type Settings } from "../settings/load-settings.ts";
import type { RunStore } from "../store/store.ts";
import type { FlagDefinition } from "./command-types.ts";
import type { CliOutput } from "./output.ts";
import { INPUT_FILE_FLAG, readInputs } from "./read-inputs.ts";

/** The flags with which `run` and `rerun` create a run. */
export const NEW_RUN_FLAGS: Record<string, FlagDefinition> = {
  "input-file": INPUT_FILE_FLAG,
  worktree: { help: words("Work on a branch and tree of its own", "在独立的分支和工作树中进行") },
};

interface RunArguments extends Pick<CreateRunOptions, "driver" | "runOptions" | "worktree" | "queue"> {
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
  const inputs = readInputs(pairs, inputFiles);
  const warn = withoutRepeats(out.tell);
  const store = await createRun({ template, inputs, settings, warn, conversation, ...rest });
  out.setLanguage(store.run.language);
  return withOpenRun(store, () => work(store, settings));
}
