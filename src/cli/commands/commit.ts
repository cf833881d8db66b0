import { printable } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { findReport } from "../../providers/parse-agent-report.ts";
import { commitRunWork } from "../../runs/commit.ts";
import { mask, secretsIn } from "../../secrets/mask.ts";
import { reportOnStdin } from "../argument-and-stdin-readers.ts";
import type { CliCommand } from "../command-types.ts";
import { performInStep, runOfStep, WHOLE_FLAG } from "../commit-step-command.ts";

/** The report's summary. If that is an agent's whole answer, passed to `update`, the summary of the report in it. */
function summaryOf(report: string): string {
  const summary = findReport(report)?.summary;
  if (summary !== undefined) return findReport(summary)?.summary ?? summary;
  throw new WfeError(
    "usage",
    words(
      "wfe commit needs a message, and got no report to take it from.",
      "wfe commit 需要提交说明，但没有收到可用的报告。",
    ),
    words('Give one: wfe commit -m "Fix the login"', '请给出提交说明：wfe commit -m "修复登录"'),
  );
}

export const command: CliCommand = {
  group: "author",
  usage: "",
  summary: words(
    "Inside a step: commit the run's work, and leave yours as it is",
    "在步骤中使用：提交本次运行的改动，你自己的改动保持原样",
  ),
  example: "verify: [wfe, commit]",
  flags: {
    message: {
      short: "m",
      value: "<text>",
      repeats: true,
      help: words(
        "The commit message. A verify takes the report's summary",
        "提交说明；用作 verify 时默认取报告的总结",
      ),
    },
    whole: WHOLE_FLAG,
    recheck: {
      value: "<step>",
      help: words("That step's verify must pass on the commit", "该步骤的 verify 必须在这次提交上通过"),
    },
  },
  run(call) {
    const path = runOfStep("commit");
    // In an agent's shell, stdin may be a pipe that never ends.
    const isVerify = process.env.WFE_VERIFY === "1";
    const report = isVerify ? reportOnStdin() : "";
    const message = call.flags.has("message") ? call.flags.all("message").join("\n\n") : summaryOf(report);
    // A `verify` gets the report with its secrets, and a commit's message is kept for good.
    const safeMessage = printable(mask(message, secretsIn(process.env)));
    const notePrefix = isVerify ? undefined : "";
    return performInStep(
      call,
      { path, report },
      (store, step) => commitRunWork(store, { ...step, recheck: call.flags.all("recheck").at(-1) }, safeMessage),
      notePrefix,
    );
  },
};
