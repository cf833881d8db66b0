import { subjectOf } from "../core/display-status.ts";
import { oneLine } from "../messages/text.ts";
import type { RunSummary } from "../store/listing.ts";
import { runName } from "../store/paths.ts";
import type { RunRow } from "./shapes.ts";

export function runRow(summary: RunSummary): RunRow {
  const title = subjectOf(summary.inputs, summary.description);
  const updatedAt = Date.parse(summary.updated_at) || 0;
  return {
    name: runName(summary.path),
    template: summary.template,
    title: oneLine(title, 200) || summary.template,
    state: summary.display_status,
    standing: summary.cancelled ? "failed" : summary.display_status,
    cancelled: summary.cancelled,
    reason: summary.reason,
    step: summary.approvals[0] ?? summary.current_step,
    completed: summary.completed_steps,
    total: summary.total_steps,
    createdAt: Date.parse(summary.created_at) || updatedAt,
    updatedAt,
    durationMs: summary.duration_ms,
    costUsd: summary.cost_usd,
    unpricedAttempts: summary.unpriced_attempts,
  };
}
