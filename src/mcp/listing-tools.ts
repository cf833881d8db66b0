// The tools that show templates and runs.
import { resolve } from "node:path";
import * as z from "zod";
import { wfeHome } from "../files/paths.ts";
import { currentUnfinishedRuns } from "../runs/list.ts";
import { languageOf } from "../runs/open.ts";
import { currentStats } from "../runs/stats.ts";
import { loadSettings } from "../settings/load-settings.ts";
import { describeTemplates } from "../template/catalogue.ts";
import { runView } from "../views/status-json.ts";
import { cwd, defineTool, READS, run } from "./define-tool.ts";

export const LISTING_TOOLS = [
  defineTool({
    name: "list",
    title: "List templates and runs",
    description: "The templates with their inputs, and the unfinished runs.",
    inputSchema: { cwd },
    annotations: READS,
    async handle(call, { cwd = "." }) {
      const home = wfeHome();
      const { language } = await loadSettings(home, call.warn);
      const templates = await describeTemplates({ home, cwd: resolve(cwd), language });
      return {
        templates: templates.filter(({ hidden }) => !hidden),
        runs: await currentUnfinishedRuns(home, call.warn),
      };
    },
  }),
  defineTool({
    name: "status",
    title: "Show a run",
    description: "The state of a run and each step's result.",
    inputSchema: { run },
    annotations: READS,
    handle: (call, { run }) => call.withRun(run, async (store) => runView(store, languageOf(store))),
  }),
  defineTool({
    name: "stats",
    title: "Sum up many runs",
    description:
      "Runs, their ends, rejections, time, tokens and cost: in all, by template and over time. A cost_usd of null is unknown, and with unpriced_attempts above 0 it is a lower bound.",
    inputSchema: { since: z.string().optional().describe("Only runs started since: 12h, 7d, 4w or 2026-01-31") },
    annotations: READS,
    handle: (call, { since }) => currentStats(wfeHome(), since, call.warn),
  }),
];
