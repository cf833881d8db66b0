// Decides what an undo does with each commit of the run. One is removed only if the run made it, it is the tip, and it
// is not pushed. Any other commit of the run is reverted, and nobody else's is touched.
import { type AttemptSpan, mayHaveRunGit, spansLeadingTo } from "../core/checkpoints.ts";
import type { CommitSummary } from "../core/undo-records.ts";
import { isPushed, isUnder } from "../workspace/commit-origin.ts";
import { git, hasObject } from "../workspace/git.ts";
import type { RunGitContext } from "../workspace/run-objects.ts";
import type { RunWork } from "./run-work.ts";

/** One step of HEAD: a commit on top of its parent, or an amend, a rebase or a reset with all the commits that it made. */
export interface HeadMove {
  from: string | null;
  to: string;
  /** The newest first. */
  commits: CommitSummary[];
}

/** The spans that may have staged, committed or reset between the checkpoint at `position` and the one before it. */
export const gitUsersAt = (spans: AttemptSpan[], position: number): AttemptSpan[] =>
  spansLeadingTo(spans, position).filter((span) => span.engine === "commit" || span.isolated || mayHaveRunGit(span));

/** The commits from `to` back to `from` along first parents, the newest first. */
async function commitsBetween(workspace: RunGitContext, from: string | null, to: string) {
  const args = ["rev-list", "--first-parent", "--no-commit-header", "--format=%H %ct %P%x00%s", to];
  const lines = await git(workspace, [...args, ...(from ? [`^${from}`] : []), "--"]);
  return (lines ? lines.split("\n") : []).map((line) => {
    const [facts = "", subject = ""] = line.split("\0");
    const [id = "", seconds, parent] = facts.split(" ");
    return { id, subject, parent: parent || null, seconds: Number(seconds) };
  });
}

/** How the included spans moved HEAD on the way to the checkpoint at `position`, the newest move first. */
async function movesAt(work: RunWork, position: number, includes: (span: AttemptSpan) => boolean): Promise<HeadMove[]> {
  const { workspace, checkpoints, spans } = work;
  const [before, after] = [checkpoints[position - 1], checkpoints[position]];
  if (!before || !after?.head || before.head === after.head || !gitUsersAt(spans, position).some(includes)) return [];
  const [from, to] = [before.head, after.head];
  if (!(await hasObject(workspace, to)) || (from && !(await hasObject(workspace, from)))) return [];
  const gained = await commitsBetween(workspace, from, to);
  const ownersOf = (id: string): AttemptSpan[] =>
    work.commits.find((commit) => commit.id === id && commit.position === position)?.owners ?? [];
  // A merge or a switch of branch also brings commits that were made here, but earlier, and so by someone else.
  const own = gained.filter(({ id, seconds }) =>
    ownersOf(id).some(
      (span) => includes(span) && (span.engine || span.isolated || seconds >= Math.floor(span.startedAt / 1000)),
    ),
  );
  const summaryOf = ({ id, subject }: CommitSummary): CommitSummary => ({ id, subject });
  if (from === null || before.branch !== after.branch || (await isUnder(workspace, from, to)))
    return own.map((commit) => ({ from: commit.parent, to: commit.id, commits: [summaryOf(commit)] }));
  // History was rewritten. Going back to a parent would drop the commits that the new ones have replaced.
  return own.length === gained.length ? [{ from, to, commits: own.map(summaryOf) }] : [];
}

/** The line by which a redo's new commit names a commit that it brings back. */
export const reapplyLine = (id: string): string => `This reapplies commit ${id}.`;

const isReapplied = async (workspace: RunGitContext, id: string, head: string): Promise<boolean> =>
  (await git(workspace, ["rev-list", "-1", "--fixed-strings", `--grep=${reapplyLine(id)}`, head, `^${id}`, "--"])) !==
  "";

interface HeadPlan {
  /** HEAD once the `removed` moves are gone. */
  head: string | null;
  removed: HeadMove[];
  reverted: HeadMove[];
}

/** A commit that HEAD no longer has is left out. */
export async function planHead(
  work: RunWork,
  head: string | null,
  includes: (span: AttemptSpan) => boolean,
): Promise<HeadPlan> {
  const { workspace } = work;
  const plan: HeadPlan = { head, removed: [], reverted: [] };
  const holds = async (commit: string): Promise<boolean> => {
    // Reverting an amend brings back the content of the commit that it replaced.
    for (const tip of [plan.head, ...plan.reverted.map(({ from }) => from)])
      if (tip && (await isUnder(workspace, commit, tip))) return true;
    return plan.head !== null && isReapplied(workspace, commit, plan.head);
  };
  for (let position = work.checkpoints.length - 1; position > 0; position--) {
    for (const move of await movesAt(work, position, includes)) {
      const pushed = await Promise.all(move.commits.map(({ id }) => isPushed(workspace, id)));
      if (move.to === plan.head && plan.reverted.length === 0 && !pushed.includes(true)) {
        plan.removed.push(move);
        plan.head = move.from;
      } else if (move.commits.length > 0 && (await holds(move.to))) {
        plan.reverted.push(move);
      }
    }
  }
  return plan;
}
