import { realpathSync } from "node:fs";
import { words } from "../../messages/localization.ts";
import { EXIT, WfeError } from "../../messages/wfe-error.ts";
import { readRun } from "../../store/load-run.ts";
import { baselineContextOf } from "../../store/run-context.ts";
import { detectClone, faultsOf, judgeCommit, notesOf } from "../../workspace/commit-check.ts";
import { reportOnStdin } from "../argument-and-stdin-readers.ts";
import type { CliCommand } from "../command-types.ts";

const VERIFY = "verify: [wfe, committed]";

/** The files that the report lists in `data.left` as left uncommitted on purpose. None without a readable report. */
function filesLeftOut(): string[] {
  try {
    const left: unknown = JSON.parse(reportOnStdin()).data.left;
    return [left].flat().filter((name) => typeof name === "string");
  } catch {
    return [];
  }
}

export const command: CliCommand = {
  group: "author",
  usage: "",
  summary: words(
    "As a step's verify: the run's work is committed, and yours is untouched",
    "用作步骤的 verify：确认本次运行的改动已提交，且你自己的改动未受影响",
  ),
  example: VERIFY,
  async run({ out }) {
    const path = process.env.WFE_RUN;
    if (!path) {
      throw new WfeError(
        "usage",
        words(
          "wfe committed checks a step of a run, and WFE_RUN names none.",
          "wfe committed 用于检查运行中的步骤，但 WFE_RUN 未指定运行。",
        ),
        words(`Give the commit step this key: ${VERIFY}`, `请在提交步骤中写上：${VERIFY}`),
      );
    }
    const names = filesLeftOut();
    const run = readRun(path);
    out.setLanguage(run.language);
    const context = baselineContextOf(path, run, run.nodes.get(process.env.WFE_STEP ?? ""));
    if (!context) return EXIT.done;
    const cwd = realpathSync.native(".");
    const verdict = await judgeCommit(await detectClone(context, cwd), names, cwd);
    const faults = faultsOf(verdict);
    for (const fault of faults) out.tell(fault);
    if (faults.length > 0) return EXIT.failed;
    for (const note of notesOf(verdict)) out.print(`wfe-note: ${out.text(note)}`);
    return EXIT.done;
  },
};
