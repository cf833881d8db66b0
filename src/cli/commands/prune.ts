import { wfeHome } from "../../files/paths.ts";
import { words } from "../../messages/localization.ts";
import { pruneRuns } from "../../runs/prune.ts";
import { runName } from "../../store/paths.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

const DAY_MS = 86_400_000;

export const command: CliCommand = {
  group: "inspect",
  usage: "",
  summary: words("Remove old finished runs, with their history", "删除早已结束的运行及其历史"),
  example: "wfe prune --days 90 --dry-run",
  flags: {
    days: { value: "<n>", help: words("Keep those of the last n days (30)", "保留最近 n 天的（默认 30）") },
    "dry-run": { help: words("Only list them", "只列出，不删除") },
    json: JSON_FLAG,
  },
  async run({ flags, out }) {
    const [days, dryRun] = [flags.number("days", { fractional: true }) ?? 30, flags.has("dry-run")];
    const paths = await pruneRuns({ home: wfeHome(), before: Date.now() - days * DAY_MS, dryRun, warn: out.tell });
    if (flags.has("json")) out.json({ removed: paths, dry_run: dryRun });
    else if (paths.length > 0) out.print(paths.map(runName).join("\n"));
    const { en, zh } = dryRun ? words("Would remove", "将删除") : words("Removed", "已删除");
    const count = paths.length;
    out.tell(
      words(`${en} ${count} finished runs older than ${days} days.`, `${zh} ${count} 个超过 ${days} 天的已结束运行。`),
    );
  },
};
