// Opens the run of the command step that has called `wfe`, for a command that only reads it.
import { realpathSync } from "node:fs";
import type { RunWork } from "../changes/run-work.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { workSeenByStep } from "../runs/commit.ts";
import { openRun, withOpenRun } from "../runs/open.ts";
import type { RunStore } from "../store/store.ts";
import type { CliOutput } from "./output.ts";

interface CallingStep {
  store: RunStore;
  cwd: string;
  /** Undefined outside git. */
  readWork(): Promise<RunWork | undefined>;
}

export async function withRunOfStep(name: string, out: CliOutput, use: (step: CallingStep) => Promise<void>) {
  const { WFE_RUN: path, WFE_STEP: step = "" } = process.env;
  if (!path) {
    throw new WfeError(
      "usage",
      words(`wfe ${name} works only inside a step of a run.`, `wfe ${name} 只能在运行的步骤中使用。`),
      words(`See: wfe ${name} --help`, `参见：wfe ${name} --help`),
    );
  }
  await withOpenRun(openRun(path, out.tell), (store) => {
    const cwd = realpathSync.native(".");
    out.setLanguage(store.run.language);
    return use({ store, cwd, readWork: () => workSeenByStep(store, { step, cwd }) });
  });
}
