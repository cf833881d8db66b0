// What a `read` step has changed in a working tree that it shares with the user and with other steps.
import { changesBy, forbiddenChanges, forbiddenCommits, pathsOf } from "../core/authorship.ts";
import type { StepNode } from "../core/run.ts";
import { words } from "../messages/localization.ts";
import type { RunContext } from "../store/run-context.ts";
import { isPushed, isUnder } from "../workspace/commit-origin.ts";
import { readRunWork } from "./run-work.ts";

/** The files that the step changed and did not put back. `HEAD` comes first if it made a commit that is still there. */
export async function changesOfReader(context: RunContext, node: StepNode): Promise<string[]> {
  // Spans in which nothing changed are dropped, so most steps have none, and git need not be asked.
  if (!context.run.trees?.some(({ spans }) => spans.some(({ step, excused }) => step === node.id && !excused)))
    return [];
  const work = await readRunWork(context, node);
  if (!work) return [];
  const { workspace, changes, commits, checkpoints } = work;
  const head = checkpoints.at(-1)?.head;
  let hasCommitted = false;
  // A step cannot take a pushed commit back, and it is more likely that of a program which commits and pushes on a timer.
  for (const { id } of forbiddenCommits(commits, node.id))
    hasCommitted ||= Boolean(head && (await isUnder(workspace, id, head)) && !(await isPushed(workspace, id)));
  const forbidden = [...(hasCommitted ? ["HEAD"] : []), ...forbiddenChanges(changes, node.id)];
  const joint = changesBy(changes, ({ serial }) => serial === node.progress.attempt?.serial);
  const files = pathsOf(joint).slice(0, 20).join(", ");
  if (forbidden.length === 0 && joint.some(({ owners, otherRuns }) => owners.length + otherRuns.length > 1) && files) {
    context.warn(
      words(
        `Files changed during the read step "${node.id}", beside a step that may write: ${files}`,
        `只读步骤「${node.id}」执行期间有文件变动（同时有可写步骤在运行）：${files}`,
      ),
    );
  }
  return forbidden;
}
