// Checks that an agent step with `access: read` left the git working tree unchanged.

import type { StepNode } from "../core/run.ts";
import { accessOf, inheritedTree, writerRanSince } from "../core/step-access-levels.ts";
import { words } from "../messages/localization.ts";
import { baselineContextOf, type RunContext } from "../store/run-context.ts";
import type { AttemptRequest } from "./attempt-input-types.ts";

/** The fingerprint of the tree that a `read` step must leave unchanged. Undefined for other steps, and outside git. */
export async function readOnlyFingerprint(
  { path, run }: RunContext,
  node: StepNode,
  hasOwnTree = false,
): Promise<string | undefined> {
  const { step } = node;
  const git = baselineContextOf(path, run, node);
  if (!git || step.kind !== "agent" || accessOf(run, step) !== "read") return undefined;
  // A fresh clone holds nothing of an earlier try.
  const inherited = hasOwnTree ? undefined : inheritedTree(run, node);
  return inherited ?? (await import("../workspace/changes-since-baseline.ts")).fingerprint(git);
}

/** The error for a `read` step that changed the tree. If a step that may write has shared the tree, this only warns. */
export async function readOnlyViolation({ context, node, hasOwnTree }: AttemptRequest): Promise<string | undefined> {
  const { path, run } = context;
  const [git, before] = [baselineContextOf(path, run, node), node.progress.attempt?.tree];
  if (!git || before === undefined) return undefined;
  const changed = await (await import("../workspace/changes-since-baseline.ts")).changedSince(git, before);
  if (changed.length === 0) return undefined;
  const files = changed.slice(0, 20).join(", ") + (changed.length > 20 ? ", …" : "");
  if (!hasOwnTree && writerRanSince(run, node.progress.startedAt ?? 0)) {
    context.warn(
      words(
        `Files changed during the read step "${node.id}", beside a step that may write: ${files}`,
        `只读步骤「${node.id}」执行期间有文件变动（同时有可写步骤在运行）：${files}`,
      ),
    );
    return undefined;
  }
  const remedy = hasOwnTree
    ? words(
        'The change was discarded. If the step is meant to write, give it "access: edit".',
        '改动已被丢弃。若该步骤本应写入，请给它 "access: edit"。',
      )
    : words(
        'Undo that, or give the step "access: edit". If the change was your own, resume the run.',
        '请撤销改动，或给该步骤 "access: edit"；若是你自己改的，继续运行即可。',
      );
  return words(
    `The step has "access: read", but the working tree changed while it ran: ${files}. ${remedy.en}`,
    `该步骤是 "access: read"，但执行期间工作区发生了变动：${files}。${remedy.zh}`,
  )[run.language];
}
