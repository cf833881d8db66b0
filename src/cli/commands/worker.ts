import { requireSdk } from "../../drivers/temporal/sdk.ts";
import { wfeHome } from "../../files/places.ts";
import { EXIT } from "../../messages/error.ts";
import { words } from "../../messages/words.ts";
import { checkDefaultProvider } from "../../providers/providers.ts";
import { missingVariable } from "../../providers/variables.ts";
import { loadSettings } from "../../settings/settings.ts";
import type { Command } from "../command.ts";
import { untilInterrupted } from "../signals.ts";

export const command: Command = {
  group: "serve",
  usage: "",
  summary: words("Perform the steps of runs on Temporal", "执行 Temporal 上各运行的步骤"),
  example: "wfe worker --temporal localhost:7233 --jobs 8",
  flags: {
    temporal: {
      value: "[address]",
      help: words("The server; else $TEMPORAL_ADDRESS", "服务器地址，默认取 $TEMPORAL_ADDRESS"),
    },
    jobs: { value: "<n>", short: "j", help: words("Steps at once on this worker", "此 worker 同时执行的步骤数") },
  },
  async run({ flags, out }) {
    requireSdk("worker");
    const settings = await loadSettings(wfeHome(), out.tell);
    checkDefaultProvider(settings);
    for (const name of settings.providers.keys()) {
      const missing = missingVariable(name, settings, process.env);
      // The steps of any other provider pause their run, with the same words.
      if (missing && name === settings.provider) throw missing;
      if (missing) out.tell(missing.what);
    }
    const jobs = flags.number("jobs", { least: 1 }) ?? settings.jobs;
    const { work } = await import("../../drivers/temporal/worker/worker.ts");
    await untilInterrupted((signal) =>
      work({ address: flags.text("temporal"), settings, jobs, signal, tell: out.tell }),
    );
    return EXIT.done;
  },
};
