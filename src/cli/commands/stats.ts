import { wfeHome } from "../../files/paths.ts";
import { words } from "../../messages/localization.ts";
import { unpricedWords } from "../../messages/stats.ts";
import { currentStats } from "../../runs/stats.ts";
import { statsTable } from "../../terminal/stats-table.ts";
import { capabilitiesOf, printLines } from "../../terminal/styled-text.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

const NO_RUNS = words("No runs yet. wfe list shows what you can run.", "还没有运行。wfe list 可列出能运行的模板。");
const NONE_SINCE = words(
  "No run was started in that time. Without --since, all runs count.",
  "这段时间内没有启动过运行。去掉 --since 可统计全部运行。",
);

export const command: CliCommand = {
  group: "inspect",
  usage: "",
  summary: words("Sum up runs, rejections, time and cost by template", "按模板统计运行、驳回、耗时和费用"),
  example: "wfe stats --since 7d",
  flags: {
    since: {
      value: "<when>",
      help: words("Only runs started since: 12h, 7d, 4w or 2026-01-31", "只统计此后启动的：12h、7d、4w 或 2026-01-31"),
    },
    json: JSON_FLAG,
  },
  async run({ flags, out }) {
    const stats = await currentStats(wfeHome(), flags.text("since"), out.tell);
    if (flags.has("json")) return out.json(stats);
    if (stats.runs === 0) return out.tell(stats.since ? NONE_SINCE : NO_RUNS);
    const [terminal, unpriced] = [capabilitiesOf(1), unpricedWords(stats)];
    printLines(statsTable(stats, out.language, terminal.columns), terminal);
    if (unpriced) out.tell(unpriced);
  },
};
