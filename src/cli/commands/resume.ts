import { wfeHome } from "../../files/paths.ts";
import { shellWord } from "../../messages/escape-and-quote.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import type { ResumeOptions } from "../../runs/drive-or-hand-over.ts";
import { currentUnfinishedRuns, isInCurrentDirectory } from "../../runs/list.ts";
import { allRuns } from "../../store/listing.ts";
import { runName } from "../../store/paths.ts";
import type { CliCommand, FlagDefinition, ParsedFlags } from "../command-types.ts";
import { withRunAsLastSeen } from "../open-run-for-command.ts";
import type { CliOutput } from "../output.ts";
import { driveAndShow, optionsOf, RUN_FLAGS } from "../show-run-progress.ts";

/** The hint for when no run is unfinished. A failed run can be resumed too, but only by name. */
function finishedRunsWords(): Localized {
  const failed = allRuns(wfeHome(), () => {}).findLast((run) => isInCurrentDirectory(run) && run.status === "failed");
  if (!failed) return words("wfe runs lists the finished ones too.", "wfe runs 也会列出已结束的运行。");
  const resume = `wfe resume ${shellWord(runName(failed.path))}`;
  return words(`The latest run that failed here goes on with: ${resume}`, `继续当前目录最近一次失败的运行：${resume}`);
}

/** For `wfe resume` with no run named: the latest unfinished run of this directory, or else the only one anywhere. */
async function runToResume(out: CliOutput): Promise<string> {
  const all = await currentUnfinishedRuns(wfeHome(), out.tell);
  const here = all.filter(isInCurrentDirectory);
  const chosen = here.findLast((run) => !run.active) ?? here.at(-1) ?? (all.length === 1 ? all[0] : undefined);
  if (chosen) return chosen.path;
  const latest = all.slice(-10);
  const names = latest.map((run) => `\n  wfe resume ${runName(run.path)}`).join("");
  throw new WfeError(
    "run-not-found",
    words(`There is no unfinished run${names && " in this directory"}.`, `${names && "当前目录"}没有未完成的运行。`),
    names ? words(`Name one of the others:${names}`, `请指明其他运行之一：${names}`) : finishedRunsWords(),
  );
}

export const RESUME_FLAGS: Record<string, FlagDefinition> = {
  from: {
    value: "<step>",
    repeats: true,
    help: words("Redo this step and all that depends on it", "重做该步骤及所有依赖它的步骤"),
  },
  skip: { value: "<step>", repeats: true, help: words("Go on without this step", "跳过该步骤") },
  reload: { help: words("Take the edited template", "采用修改后的模板") },
};

export function resumeOptionsOf(flags: ParsedFlags): ResumeOptions {
  const from = flags.has("from") ? flags.all("from") : undefined;
  return { from, skip: flags.all("skip"), reload: flags.has("reload") };
}

export const command: CliCommand = {
  group: "run",
  usage: "[run]",
  summary: words("Go on with a run, unattended", "无人值守地继续一次运行"),
  example: "wfe resume fix-chain_20260131 --from audit",
  flags: { ...RESUME_FLAGS, ...RUN_FLAGS },
  async run(call) {
    const { args, flags, out } = call;
    const resume = { ...resumeOptionsOf(flags), options: optionsOf(flags) };
    const reference = args[0] ?? (await runToResume(out));
    return withRunAsLastSeen(reference, out, (store) => driveAndShow(store, call, { resume }));
  },
};
