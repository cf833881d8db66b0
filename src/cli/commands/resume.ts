import { wfeHome } from "../../files/places.ts";
import { WfeError } from "../../messages/error.ts";
import { words } from "../../messages/words.ts";
import { unfinishedRuns } from "../../store/listing.ts";
import { runName } from "../../store/paths.ts";
import { loadSettings } from "../../template/settings.ts";
import type { Command } from "../command.ts";
import { driveAndShow } from "../drive.ts";
import type { Output } from "../output.ts";
import { optionsOf, RUN_FLAGS } from "../run-flags.ts";
import { withRunAsLastSeen } from "../with-run.ts";

/** The latest unfinished run of this directory; else the only one that there is. */
function runToResume(out: Output): string {
  const all = unfinishedRuns(wfeHome(), out.tell);
  const here = all.filter((run) => run.started_in === process.cwd() || run.cwd === process.cwd());
  const chosen = here.findLast((run) => !run.active) ?? here.at(-1) ?? (all.length === 1 ? all[0] : undefined);
  if (chosen) return chosen.path;
  const names = all
    .slice(-10)
    .map((run) => `\n  wfe resume ${runName(run.path)}`)
    .join("");
  throw new WfeError(
    "run-not-found",
    words(`There is no unfinished run${names && " in this directory"}.`, `${names && "当前目录"}没有未完成的运行。`),
    names
      ? words(`Name one of the others:${names}`, `请指明其他运行之一：${names}`)
      : words("wfe runs lists the finished ones too.", "wfe runs 也会列出已结束的运行。"),
  );
}

export const command: Command = {
  group: "run",
  usage: "[run]",
  summary: words("Go on with a run, unattended", "无人值守地继续一次运行"),
  example: "wfe resume fix-chain_20260131 --from audit",
  flags: {
    from: { value: "<step>", help: words("Redo this step and all that depends on it", "重做该步骤及所有依赖它的步骤") },
    skip: { value: "<step>", repeats: true, help: words("Go on without this step", "跳过该步骤") },
    reload: { help: words("Take the edited template", "采用修改后的模板") },
    ...RUN_FLAGS,
  },
  run(call) {
    const { args, flags, out } = call;
    const resume = {
      from: flags.text("from"),
      skip: flags.all("skip"),
      reload: flags.has("reload"),
      options: optionsOf(flags),
    };
    return withRunAsLastSeen(args[0] ?? runToResume(out), out, async (store) =>
      store.run.authority || flags.has("temporal")
        ? (await import("../on-temporal.ts")).resumeOnTemporal(store, call, resume)
        : driveAndShow(store, call, await loadSettings(wfeHome(), out.tell), resume),
    );
  },
};
