import { readerType } from "../../claude-code/installation.ts";
import { areHooksLive, followAsNeeded } from "../../claude-code/marks.ts";
import type { Json, Report } from "../../core/workflow.ts";
import { callersSteps } from "../../engine/background.ts";
import { recordReport, sessionNext } from "../../engine/session.ts";
import { readTicket } from "../../engine/ticket.ts";
import { EXIT, WfeError } from "../../messages/error.ts";
import { words } from "../../messages/words.ts";
import { parseJson } from "../../steps/data.ts";
import type { RunStore } from "../../store/store.ts";
import { oneOf } from "../choice.ts";
import type { Command } from "../command.ts";
import { textOrStdin } from "../stdin.ts";
import { withRun } from "../with-run.ts";

const EXAMPLE = `wfe session start fix-chain task="the login test fails"
wfe session report <ticket> completed|rejected|failed [summary|-] [--data JSON]
wfe session next <run>
wfe session resume <run>`;

function dataOf(typed: string | undefined): Json {
  const data = parseJson(typed ?? "");
  if (data !== undefined) return data;
  throw new WfeError(
    "usage",
    words("--data needs JSON, and nothing was recorded.", "--data 需要 JSON，本次未记录任何内容。"),
    words(`Quote it for the shell: --data '{"risk": "high"}'`, `请加上引号：--data '{"risk": "high"}'`),
  );
}

/** The summary is text even if it starts with a dash, so `--data` is looked for by hand. */
function reportOf([outcome, ...rest]: string[]): Report {
  const spread = rest.flatMap((word) => (/^--data=[[{"]/.test(word) ? ["--data", word.slice(7)] : word));
  const at = spread.length > 1 ? spread.lastIndexOf("--data") : -1;
  const data = at < 0 ? undefined : dataOf(spread.splice(at, 2)[1]);
  return {
    outcome: oneOf(["completed", "rejected", "failed"], outcome, "<outcome>"),
    summary: textOrStdin(spread.join(" ")) ?? "",
    data,
  };
}

export const command: Command = {
  group: "agent",
  usage: "<start|report|next|resume> <subject> [more…]",
  summary: words(
    "Drive a run from an agent: each call says what to do next",
    "由智能体驱动运行：每次调用都会告知下一步",
  ),
  example: EXAMPLE,
  async run({ args: [typed, subject = "", ...rest], out }) {
    const goOn = async (store: RunStore): Promise<number> => {
      const hooked = areHooksLive();
      const view = await sessionNext(store, { language: out.language, reader: readerType(), hooked });
      if (hooked) followAsNeeded(view);
      out.json(view);
      return EXIT.done;
    };
    switch (oneOf(["start", "report", "next", "resume"], typed, "wfe session")) {
      case "start":
        return (await import("../new-run.ts")).withNewRun({ args: [subject, ...rest] }, out, goOn);
      case "report": {
        const [{ run, serial }, report] = [readTicket(subject), reportOf(rest)];
        return withRun(run, out, async (store) => {
          // The run file is written once for the report and the dispatch together, where a dispatch follows.
          store.defersSnapshots = true;
          recordReport(store, serial, report);
          store.defersSnapshots = false;
          if (callersSteps(store.run).length === 0) store.snapshot();
          return goOn(store);
        });
      }
      case "next":
        return withRun(subject, out, goOn);
      case "resume":
        return withRun(subject, out, async (store) => {
          await (await import("../../engine/control.ts")).resumeRun(store);
          return goOn(store);
        });
    }
  },
};
