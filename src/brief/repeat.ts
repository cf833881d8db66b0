// The sections of a brief for a step that runs again: its previous result, and why it is repeated.
import { lineage } from "../core/nodes.ts";
import type { BriefNote, StepNode } from "../core/run.ts";
import { type Localized, words } from "../messages/words.ts";
import type { RunContext } from "../store/context.ts";
import { excerpt } from "./excerpt.ts";

function heading({ kind, from, addressed }: BriefNote): Localized {
  if (kind === "error") return words("An earlier try failed with this error", "此前一次尝试失败，错误如下");
  if (addressed) {
    return words(
      `Findings of ${from} from an earlier round (they must stay fixed)`,
      `${from} 在更早一轮提出的问题（不得复发）`,
    );
  }
  return words(`${from} sent this work back. Deal with every finding`, `${from} 退回了这项工作，请逐条处理`);
}

const INTERRUPTED = words(
  "### An earlier attempt was interrupted\n\nIt may have done part of the work. Look at the present state first, and do not repeat what is done.",
  "### 此前一次尝试被中断\n\n它可能已完成一部分工作。请先检查现状，不要重复已完成的部分。",
);

/**
 * One section for each finding or error that sent the step back, the latest last. A child step also gets its parent's.
 */
export function noteSections(context: RunContext, node: StepNode): string[] {
  const { language } = context.run;
  const notes = lineage(node)
    .reverse()
    .flatMap((each) => each.progress.notes ?? []);
  return notes.map((note) =>
    note.kind === "interrupted"
      ? INTERRUPTED[language]
      : `### ${heading(note)[language]}\n\n${excerpt(context, note.result)}`,
  );
}

export function previousSection(context: RunContext, { progress }: StepNode): string[] {
  if (!progress.previous?.text) return [];
  const title = words("Your own result last time", "你上一轮的结果")[context.run.language];
  return [`### ${title}\n\n${excerpt(context, progress.previous)}`];
}
