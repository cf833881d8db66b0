// What `wfe commit` and `wfe committed` share: they run inside a step, and tell the engine how they ended.
import { realpathSync } from "node:fs";
import { words } from "../messages/localization.ts";
import { EXIT, explain, WfeError } from "../messages/wfe-error.ts";
import type { CommitStepCall, CommitStepResult } from "../runs/commit.ts";
import { openRun, withOpenRun } from "../runs/open.ts";
import type { RunStore } from "../store/store.ts";
import type { CommandInvocation, FlagDefinition } from "./command-types.ts";

export const WHOLE_FLAG: FlagDefinition = {
  help: words("Your own edits in the run's files go into the commit too", "运行改过的文件中你自己的改动也一并提交"),
};

/** The path of the run whose step is calling. */
export function runOfStep(name: string): string {
  const path = process.env.WFE_RUN;
  if (path) return path;
  throw new WfeError(
    "usage",
    words(
      `wfe ${name} works inside a step of a run, and WFE_RUN names none.`,
      `wfe ${name} 只能在运行的步骤中使用，但 WFE_RUN 未指定运行。`,
    ),
    words(`Give the commit step this key: verify: [wfe, ${name}]`, `请在提交步骤中写上：verify: [wfe, ${name}]`),
  );
}

/** The files that a report lists in `data.left` as left uncommitted on purpose. None if it cannot be read. */
function filesLeftOut(report: string): string[] {
  try {
    const left: unknown = JSON.parse(report).data.left;
    return [left].flat().filter((name) => typeof name === "string");
  } catch {
    return [];
  }
}

/** Performs the command on the run at `path`, and prints its result in the lines that the engine reads. */
export function performInStep(
  { out, flags }: CommandInvocation,
  { path, report }: { path: string; report: string },
  perform: (store: RunStore, call: CommitStepCall) => Promise<CommitStepResult>,
  notePrefix = "wfe-note: ",
): Promise<number> {
  const [step, cwd] = [process.env.WFE_STEP ?? "", realpathSync.native(".")];
  return withOpenRun(openRun(path, out.tell), async (store) => {
    out.setLanguage(store.run.language);
    try {
      const { outcome, lines } = await perform(store, {
        step,
        cwd,
        whole: flags.has("whole"),
        left: filesLeftOut(report),
      });
      for (const line of lines) outcome === "completed" ? out.print(notePrefix + out.text(line)) : out.tell(line);
      if (outcome === "rejected") out.print("wfe-outcome: rejected");
      return outcome === "completed" ? EXIT.done : EXIT.failed;
    } catch (error) {
      // Another try of the agent's would meet the same error, so the run waits for the user.
      out.tell(explain(error, out.language));
      out.print("wfe-outcome: paused");
      return EXIT.paused;
    }
  });
}
