import { oneLine } from "../messages/text.ts";
import type { RunSummary } from "../store/listing.ts";
import { runName } from "../store/paths.ts";
import type { RunRow, Standing } from "./shapes.ts";

export function standingOf({ status, approvals, active }: RunSummary): Standing {
  if (status === "completed" || status === "failed") return status;
  if (approvals.length > 0) return "approval";
  if (status === "paused") return "paused";
  return active ? "running" : "idle";
}

export function runRow(summary: RunSummary): RunRow {
  const title = Object.values(summary.inputs).find((value) => value.trim()) ?? summary.description;
  const updatedAt = Date.parse(summary.updated_at) || 0;
  return {
    name: runName(summary.path),
    template: summary.template,
    title: oneLine(title, 200) || summary.template,
    standing: standingOf(summary),
    reason: summary.reason,
    step: summary.approvals[0] ?? summary.current_step,
    completed: summary.completed_steps,
    total: summary.total_steps,
    createdAt: Date.parse(summary.created_at) || updatedAt,
    updatedAt,
    costUsd: summary.cost_usd,
  };
}
