// Checks that a step changed nothing in the git working tree that its `access: read` or its `writes` forbids.
import type { StepNode } from "../core/run.ts";
import { isRestricted, mayWrite } from "../core/step-access-levels.ts";
import { writeLimitsOf } from "../core/write-limits.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { fileList } from "../messages/run-summary.ts";
import { baselineContextOf, type RunContext } from "../store/run-context.ts";
import type { AttemptRequest } from "./attempt-input-types.ts";

/** For a step in a clone of its own that may not change every file: the fingerprint of the tree at its start. */
export async function readOnlyFingerprint({ path, run }: RunContext, node: StepNode): Promise<string | undefined> {
  const git = baselineContextOf(path, run, node);
  if (!git || !isRestricted(run, node)) return undefined;
  return (await import("../workspace/changes-since-baseline.ts")).fingerprint(git);
}

/** What the step has changed although it may not. `HEAD` comes first if the step has moved it. */
async function changedByReader({ context, node, hasOwnTree }: AttemptRequest): Promise<string[]> {
  const { path, run } = context;
  const [git, before] = [baselineContextOf(path, run, node), node.progress.attempt?.tree];
  if (!git || mayWrite(run, node)) return [];
  if (!hasOwnTree) {
    const { changesOfReader, mayHaveChangedFiles } = await import("../changes/forbidden-changes.ts");
    return mayHaveChangedFiles(context, node) ? changesOfReader(context, node) : [];
  }
  return before === undefined ? [] : (await import("../workspace/changes-since-baseline.ts")).changedSince(git, before);
}

/** The error for a `read` step that changed the tree. */
export async function readOnlyViolation(attempt: AttemptRequest): Promise<string | undefined> {
  const changed = await changedByReader(attempt);
  if (changed.length === 0) return undefined;
  const files = changed.slice(0, 20).join(", ") + (changed.length > 20 ? ", …" : "");
  const remedy =
    attempt.hasOwnTree || attempt.node.step.isolate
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

/** The error for a step that changed files outside its `writes`. The engine does not put them back itself. */
export async function writesViolation({ context, node, hasOwnTree }: AttemptRequest): Promise<string | undefined> {
  const { path, run } = context;
  const limits = writeLimitsOf(node);
  if (!limits || !mayWrite(run, node) || !baselineContextOf(path, run, node)) return undefined;
  // A command may just have called `wfe merge`, whose writes are not its own.
  context.refresh?.();
  const { changesOutsideWrites, mayHaveChangedFiles } = await import("../changes/forbidden-changes.ts");
  const changed = hasOwnTree || mayHaveChangedFiles(context, node) ? await changesOutsideWrites(context, node) : [];
  if (changed.length === 0) return undefined;
  const [files, writes] = [fileList(changed, 20), oneLine(limits.map((each) => `[${each.join(", ")}]`).join(" "), 300)];
  const remedy = node.step.isolate
    ? words("All its work was discarded.", "它的全部改动已被丢弃。")
    : words(
        "It must put back what it changed there itself, and nothing else. If the user made the change, they can resume the run: a resume or a skip keeps the change, unchecked.",
        "它须恢复自己在这些文件中的改动（其余一概不动）；若是用户改的，用户继续运行即可：继续或跳过都会不经检查地保留这些改动。",
      );
  return words(
    `The step changed files that its "writes" does not allow: ${files.en}. ${remedy.en} Allowed: ${writes}`,
    `该步骤改动了 "writes" 不允许的文件：${files.zh}。${remedy.zh}允许的范围：${writes}`,
  )[run.language];
}
