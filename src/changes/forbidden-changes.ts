// What a step has changed against its `access: read` or its `writes`.
import { type AuthoredChange, changesBy, forbiddenChanges, forbiddenCommits, pathsOf } from "../core/authorship.ts";
import { allHistories } from "../core/checkpoints.ts";
import type { KeptChange } from "../core/evidence.ts";
import type { Run, StepNode } from "../core/run.ts";
import { isRestricted, mayWrite } from "../core/step-access-levels.ts";
import { doesWork, isPassedOver, lineage } from "../core/step-tree-queries.ts";
import { writeLimitsOf } from "../core/write-limits.ts";
import { matchesPatterns } from "../files/path-patterns.ts";
import { words } from "../messages/localization.ts";
import type { RunContext } from "../store/run-context.ts";
import { activeCommitHooks } from "../workspace/active-hooks.ts";
import { isPushed, isUnder } from "../workspace/commit-origin.ts";
import { versionsIn } from "../workspace/edit-tree.ts";
import { type RunWork, readRunWork } from "./run-work.ts";

/** A step's own `git commit` may have a hook reformat the files that it commits. No tool of the step's named those. */
async function editsOfHooks({ workspace, changes, checkpoints }: RunWork, paths: string[]): Promise<Set<string>> {
  const edits = new Set<string>();
  if (paths.length === 0 || !(await activeCommitHooks(workspace.root)).names.includes("pre-commit")) return edits;
  for (const path of paths) {
    const { position, owners, before, after } = changes.findLast((each) => each.path === path) as AuthoredChange;
    const heads = [position - 1, position].map((at) => checkpoints[at]?.head ?? null);
    const [old, now] = await Promise.all(heads.map(async (id) => (await versionsIn(workspace, id, [path])).get(path)));
    const onlyRanGit = owners.every(({ tools }) => tools?.ranGit && !tools.edited.includes(path));
    if (onlyRanGit && old !== before && now === after && heads[0] !== heads[1]) edits.add(path);
  }
  return edits;
}

async function forbiddenIn(run: Run, node: StepNode, work: RunWork, withExcused: boolean): Promise<string[]> {
  const allowance = { mayWrite: mayWrite(run, node), writes: writeLimitsOf(node) };
  const paths = forbiddenChanges(work.changes, node.id, allowance, matchesPatterns, { withExcused });
  const byHooks = await editsOfHooks(work, paths);
  return paths.filter((each) => !byHooks.has(each));
}

/** The forbidden changes that are still in the files, because the run was resumed or went on past the step or its parent. */
export async function keptForbiddenChanges(run: Run, work: RunWork): Promise<KeptChange[]> {
  const passedOver = work.spans.filter(({ step, excused }) => {
    const node = run.nodes.get(step);
    return excused || (node && lineage(node).some(isPassedOver));
  });
  const kept: KeptChange[] = [];
  for (const step of new Set(passedOver.map((span) => span.step))) {
    const node = run.nodes.get(step);
    const files = node && doesWork(node) && isRestricted(run, node) ? await forbiddenIn(run, node, work, true) : [];
    if (files.length > 0) kept.push({ step, files });
  }
  return kept;
}

/** The files that a step with `writes` changed outside them, and did not put back. */
export async function changesOutsideWrites(context: RunContext, node: StepNode): Promise<string[]> {
  // A command is checked before its closing checkpoint. A context of its own shares no earlier look at the tree.
  const { path, run } = context;
  const work = await readRunWork(node.step.kind === "command" ? { path, run } : context, node);
  return work ? forbiddenIn(run, node, work, false) : [];
}

/** Spans in which nothing changed are dropped, so most steps in a shared tree have none, and git need not be asked. */
export const mayHaveChangedFiles = ({ run }: RunContext, node: StepNode): boolean =>
  allHistories(run).some(({ spans }) => spans.some(({ step, excused }) => step === node.id && !excused));

/** The files that a `read` step changed and did not put back. `HEAD` comes first if it made a commit that is still there. */
export async function changesOfReader(context: RunContext, node: StepNode): Promise<string[]> {
  const work = await readRunWork(context, node);
  if (!work) return [];
  const { workspace, changes, commits, checkpoints } = work;
  const head = checkpoints.at(-1)?.head;
  let hasCommitted = false;
  // A step cannot take a pushed commit back, and it is more likely that of a program which commits and pushes on a timer.
  for (const { id } of forbiddenCommits(commits, node.id))
    hasCommitted ||= Boolean(head && (await isUnder(workspace, id, head)) && !(await isPushed(workspace, id)));
  const written = forbiddenChanges(changes, node.id, { mayWrite: false }, matchesPatterns);
  const forbidden = [...(hasCommitted ? ["HEAD"] : []), ...written];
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
