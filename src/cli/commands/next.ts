import { words } from "../../messages/localization.ts";
import { idleWords } from "../../messages/stop-reasons.ts";
import { listReadySteps } from "../../runs/manual-steps.ts";
import { runReference } from "../../store/paths.ts";
import type { CliCommand } from "../command-types.ts";
import { withRun } from "../open-run-for-command.ts";

export const command: CliCommand = {
  group: "agent",
  usage: "<run>",
  summary: words("The steps that can start now", "现在可以开始的步骤"),
  example: "wfe next fix-chain_20260131",
  run: ({ args: [reference = ""], out }) =>
    withRun(reference, out, async (store) => {
      const ready = await listReadySteps(store);
      out.json(ready);
      if (ready.length === 0) out.tell(idleWords(store.run, runReference(store.path)));
    }),
};
