import { words } from "../../messages/localization.ts";
import { runTemporalWorker } from "../../runs/drive-or-hand-over.ts";
import type { CliCommand } from "../command-types.ts";
import { untilInterrupted } from "../signals.ts";

export const command: CliCommand = {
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
    const options = { address: flags.text("temporal"), jobs: flags.number("jobs", { min: 1 }) };
    await untilInterrupted((signal) => runTemporalWorker(options, signal, out.tell));
  },
};
