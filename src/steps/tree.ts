// In a git tree, a `read` step that changed it does not complete.
import { accessOf, inheritedTree, writerRanSince } from "../core/access.ts";
import type { StepNode } from "../core/run.ts";
import { words } from "../messages/words.ts";
import { baselineContextOf, type RunContext } from "../store/context.ts";

/** The working tree as it is now, for a step that must leave it so. */
export async function treeToKeep({ path, run }: RunContext, node: StepNode): Promise<string | undefined> {
  const { step } = node;
  const site = baselineContextOf(path, run, node);
  if (!site || step.kind !== "agent" || accessOf(run, step) !== "read") return undefined;
  return inheritedTree(run, node) ?? (await import("../workspace/changes.ts")).fingerprint(site);
}

/** What the step changed, if it can be blamed for that. */
export async function treeFault(context: RunContext, node: StepNode): Promise<string | undefined> {
  const { path, run } = context;
  const [site, before] = [baselineContextOf(path, run, node), node.progress.attempt?.tree];
  if (!site || before === undefined) return undefined;
  const changed = await (await import("../workspace/changes.ts")).changedSince(site, before);
  if (changed.length === 0) return undefined;
  const files = changed.slice(0, 20).join(", ") + (changed.length > 20 ? ", …" : "");
  if (writerRanSince(run, node.progress.startedAt ?? 0)) {
    context.warn(
      words(
        `Files changed during the read step "${node.id}", beside a step that may write: ${files}`,
        `只读步骤「${node.id}」执行期间有文件变动（同时有可写步骤在运行）：${files}`,
      ),
    );
    return undefined;
  }
  return words(
    `The step has "access: read", but the working tree changed while it ran: ${files}. Undo that, or give the step "access: edit". If the change was your own, resume the run.`,
    `该步骤是 "access: read"，但执行期间工作区发生了变动：${files}。请撤销改动，或给该步骤 "access: edit"；若是你自己改的，继续运行即可。`,
  )[run.language];
}
