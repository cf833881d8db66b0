import { words } from "../../messages/localization.ts";
import { runArgument } from "../../store/paths.ts";
import { asJsonLine, logChunks, underHeadings } from "../../terminal/attempt-log-reader.ts";
import { unseenNoteLines, whyStoppedWords } from "../../terminal/closing-lines.ts";
import { stepFilter } from "../../views/attempts-json.ts";
import type { CliCommand } from "../command-types.ts";
import { withRun } from "../open-run-for-command.ts";

/** Waits for a slow reader, so that nothing piles up. Resolves to false once the reader has gone, as after `| head`. */
const write = (text: string): Promise<boolean> =>
  new Promise((done) => process.stdout.write(text, (error) => done(!error)));

export const command: CliCommand = {
  group: "inspect",
  usage: "<run> [step]",
  summary: words("Print what a run's agents and commands wrote", "输出运行中各智能体与命令的日志"),
  example: "wfe logs fix-chain_20260131 audit -f",
  flags: {
    follow: { short: "f", help: words("Go on until the run ends or pauses", "持续输出，直到运行结束或暂停") },
    json: { help: words("Print lines of JSON: {step, serial, text}", "逐行输出 JSON：{step, serial, text}") },
  },
  run: ({ args: [reference = "", step], flags, out }) =>
    withRun(reference, out, async (store) => {
      const [follow, format] = [flags.has("follow"), flags.has("json") ? asJsonLine : underHeadings()];
      let last = "";
      process.stdout.on("error", () => {});
      for await (const chunk of logChunks(store, stepFilter(store.path, store.run, step), follow)) {
        last = format(chunk);
        if (!(await write(last))) return;
      }
      const show = `wfe show ${runArgument(store.path)}`;
      if (!last) out.tell(words(`Nothing was logged. For the reports: ${show}`, `没有日志。查看报告：${show}`));
      else if (!last.endsWith("\n")) await write("\n");
      const { path, run } = store;
      if (follow) for (const line of [...unseenNoteLines(path, run), ...whyStoppedWords(path, run)]) out.tell(line);
    }),
};
