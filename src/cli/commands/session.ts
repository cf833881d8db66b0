import { areHooksLive, followAsNeeded, noteSandbox } from "../../claude-code/hook-state.ts";
import { readerType } from "../../claude-code/installation.ts";
import type { JsonValue, Report } from "../../core/workflow.ts";
import { EXIT, WfeError } from "../../messages/error.ts";
import { isSandboxed } from "../../messages/sandbox.ts";
import { words } from "../../messages/words.ts";
import type { ResumeOptions } from "../../runs/drive.ts";
import {
  dispatchSteps,
  readTicket,
  reportAndDispatch,
  resumeSession,
  type SessionOptions,
} from "../../runs/session.ts";
import { parseJson } from "../../steps/data.ts";
import type { RunStore } from "../../store/store.ts";
import { oneOf } from "../choice.ts";
import type { Command } from "../command.ts";
import type { Output } from "../output.ts";
import { textOrStdin } from "../stdin.ts";
import { withRun } from "../with-run.ts";

const EXAMPLE = `wfe session start fix-chain task="the login test fails"
wfe session report <ticket> completed|rejected|failed [summary|-] [--data JSON]
wfe session next <run>
wfe session resume <run> [--from <step>] [--skip <step>] [--reload]`;

function dataOf(typed: string | undefined): JsonValue {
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

/** Gives the flags of `wfe resume` that choose what is redone, and refuses every other word. */
async function flagsOf(verb: "next" | "resume", typed: string[], out: Output): Promise<ResumeOptions> {
  if (typed.length === 0) return {};
  const ofResume = Object.entries((await import("./resume.ts")).command.flags ?? {});
  const known = ofResume.filter(([name]) => verb === "resume" && ["from", "skip", "reload"].includes(name));
  const withFlags = { ...command, flags: Object.fromEntries(known) };
  const { args, flags } = await (await import("../flags.ts")).readCall("session", withFlags, typed, out);
  if (args.length > 0 || flags.has("help")) throw (await import("../help.ts")).wrongUsage("session", command);
  return { from: flags.text("from"), skip: flags.all("skip"), reload: flags.has("reload") };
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
    const goOn = async (
      store: RunStore,
      answer = (options: SessionOptions) => dispatchSteps(store, options),
    ): Promise<number> => {
      const hooked = areHooksLive();
      if (hooked) noteSandbox(isSandboxed());
      const isFirstCall = typed === "start" || typed === "resume";
      const view = await answer({ language: out.language, reader: readerType(), hooked, isFirstCall });
      if (hooked) followAsNeeded(view);
      const recalls = hooked && typed === "next";
      out.json(recalls ? (await import("../../claude-code/hooks/hooked-run.ts")).withUnlaunched(store, view) : view);
      return EXIT.done;
    };
    switch (oneOf(["start", "report", "next", "resume"], typed, "wfe session")) {
      case "start":
        return (await import("../new-run.ts")).withNewRun(
          { args: [subject, ...rest], driver: "caller" },
          out,
          (store) => goOn(store),
        );
      case "report": {
        const [{ run, serial }, report] = [readTicket(subject), reportOf(rest)];
        return withRun(run, out, (store) =>
          goOn(store, (options) => reportAndDispatch(store, serial, report, options)),
        );
      }
      case "next":
        await flagsOf("next", rest, out);
        return withRun(subject, out, goOn);
      case "resume": {
        const resumption = await flagsOf("resume", rest, out);
        return withRun(subject, out, async (store) => {
          await resumeSession(store, resumption);
          return goOn(store);
        });
      }
    }
  },
};
