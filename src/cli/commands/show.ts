import { mergeStateOf } from "../../changes/merge-branch-record.ts";
import { statusOf } from "../../core/run-status.ts";
import { words } from "../../messages/localization.ts";
import { EXIT } from "../../messages/wfe-error.ts";
import { summaryOfRun } from "../../runs/run-changes.ts";
import { attemptsOf } from "../../store/attempt-history.ts";
import { unseenNoteLines, whyStoppedWords } from "../../terminal/closing-lines.ts";
import { attemptView, stepFilter } from "../../views/attempts-json.ts";
import { evidenceJson } from "../../views/evidence-json.ts";
import { mergeOfferWords } from "../../views/merge-offer.ts";
import { noteViews } from "../../views/notes-json.ts";
import { statusView } from "../../views/status-json.ts";
import { summaryJson, summaryOrWarning } from "../../views/summary-json.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";
import { withRun } from "../open-run-for-command.ts";

export const command: CliCommand = {
  group: "inspect",
  usage: "<run> [step]",
  summary: words(
    "A run's steps and attempts; for one step, its whole reports",
    "查看运行的步骤与每次尝试；指定步骤则显示完整报告",
  ),
  example: "wfe show fix-chain_20260131\nwfe show fix-chain_20260131 audit",
  flags: {
    watch: { short: "w", help: words("Follow the run until it ends or pauses", "实时查看，直到运行结束或暂停") },
    json: JSON_FLAG,
  },
  run(call) {
    const { args, flags, out } = call;
    const [reference = "", step] = args;
    return withRun(reference, out, async (store) => {
      const { path, run } = store;
      const chosen = stepFilter(path, run, step);
      if (flags.has("watch")) return (await import("../show-run-progress.ts")).watchRun(store, call);
      const history = attemptsOf(path, run).filter(({ isFromRunFile }) => !isFromRunFile);
      const summary = await summaryOrWarning(store, summaryOfRun);
      if (flags.has("json")) {
        const attempts = history
          .filter((attempt) => chosen(attempt.step))
          .map((attempt) => ({ ...attemptView(path, attempt), changed: summary?.attempts[attempt.serial] ?? [] }));
        const notes = noteViews(path, run, history);
        const work = { ...summaryJson(summary), ...evidenceJson(run, summary) };
        out.json({ run_path: path, ...statusView(store, out.language), ...work, attempts, notes });
        return EXIT.done;
      }
      const { runPage } = await import("../../terminal/show-command-output.ts");
      const { printLines, capabilitiesOf } = await import("../../terminal/styled-text.ts");
      const [terminal, { language }, whole] = [capabilitiesOf(1), out, step !== undefined];
      printLines(
        runPage({ path, run, history, summary, language, columns: terminal.columns, chosen, whole }),
        terminal,
      );
      const isOver = statusOf(run) === "completed" || mergeStateOf(path, run)?.state === "merged";
      const next = isOver ? mergeOfferWords(path, run) : whyStoppedWords(path, run);
      const advice = [...unseenNoteLines(path, run), ...next].map((line) => out.text(line));
      if (advice.length > 0) out.print(`\n${advice.join("\n")}`);
      return EXIT.done;
    });
  },
};
