// Checks that an agent step with `access: read` changed nothing in the git working tree.
import type { StepNode } from "../core/run.ts";
import { mayWrite } from "../core/step-access-levels.ts";
import { words } from "../messages/localization.ts";
import { baselineContextOf, type RunContext } from "../store/run-context.ts";
import type { AttemptRequest } from "./attempt-input-types.ts";

/** For a `read` step in a clone of its own: the fingerprint of the tree that it must leave unchanged. */
export async function readOnlyFingerprint({ path, run }: RunContext, node: StepNode): Promise<string | undefined> {
  const git = baselineContextOf(path, run, node);
  if (!git || mayWrite(run, node)) return undefined;
  return (await import("../workspace/changes-since-baseline.ts")).fingerprint(git);
}

/** What the step has changed although it may not. `HEAD` comes first if the step has moved it. */
async function changedByReader({ context, node, hasOwnTree }: AttemptRequest): Promise<string[]> {
  const { path, run } = context;
  const [git, before] = [baselineContextOf(path, run, node), node.progress.attempt?.tree];
  if (!git || mayWrite(run, node)) return [];
  if (!hasOwnTree) return (await import("../changes/reader-changes.ts")).changesOfReader(context, node);
  return before === undefined ? [] : (await import("../workspace/changes-since-baseline.ts")).changedSince(git, before);
}

/** The error for a `read` step that changed the tree. */
export async function readOnlyViolation(attempt: AttemptRequest): Promise<string | undefined> {
  const changed = await changedByReader(attempt);
  if (changed.length === 0) return undefined;
  const files = changed.slice(0, 20).join(", ") + (changed.length > 20 ? ", …" : "");
  const remedy = attempt.hasOwnTree
    ? words(
        'The change was discarded. If the step is meant to write, give it "access: edit".',
        '改动已被丢弃。若该步骤本应写入，请给它 "access: edit"。',
      )
    : words(
        'The step must put back what it changed itself, and nothing else, or get "access: edit". If the user made the change, they can resume the run.',
        '该步骤须恢复它自己改动的内容（其余一概不动），或获得 "access: edit"；若是用户改的，用户继续运行即可。',
      );
  return words(
    `The step has "access: read", but the working tree changed while it ran: ${files}. ${remedy.en}`,
    `该步骤是 "access: read"，但执行期间工作区发生了变动：${files}。${remedy.zh}`,
  )[attempt.context.run.language];
}
