// The commits that HEAD gained from one checkpoint to the next, and who made them.
import { type AuthoredCommit, committersOf } from "../core/authorship.ts";
import type { AttemptSpan, RecordedCheckpoint } from "../core/checkpoints.ts";
import { commitsGained, locallyMadeCommits } from "../workspace/commit-origin.ts";
import { versionsIn } from "../workspace/edit-tree.ts";
import type { RunGitContext } from "../workspace/run-objects.ts";
import { engineMerges } from "../workspace/tree-state.ts";

/**
 * Returns a test for whether a commit was made in the run's working tree. No reflog tells that of a run on Temporal,
 * where it holds for all commits but those with which the engine joins parallel steps.
 */
async function madeInTree(workspace: RunGitContext, checkpoints: RecordedCheckpoint[], isOnTemporal: boolean) {
  const [base = null, ...later] = checkpoints.map(({ head }) => head);
  const heads = later.filter((head) => head !== null);
  const listed = await (isOnTemporal ? engineMerges(workspace, base, heads) : locallyMadeCommits(workspace));
  return (id: string): boolean => (isOnTemporal ? !listed.has(id) : listed.has(id));
}

/** The commits that HEAD gained, and for each interval the files that came with commits made elsewhere. */
export async function readCommits(
  workspace: RunGitContext,
  checkpoints: RecordedCheckpoint[],
  spans: AttemptSpan[],
  isOnTemporal: boolean,
) {
  const commits: AuthoredCommit[] = [];
  const pulled = new Map<number, Set<string>>();
  let isLocal: ((id: string) => boolean) | undefined;
  for (const [position, { head, tree }] of checkpoints.entries()) {
    const before = checkpoints[position - 1];
    if (!before || head === null || head === before.head) continue;
    isLocal ??= await madeInTree(workspace, checkpoints, isOnTemporal);
    const gained = await commitsGained(workspace, before.head, head);
    const arrived = new Set<string>();
    for (const { id, paths } of gained) {
      const owners = committersOf(spans, position, id, isLocal(id));
      commits.push({ id, position, owners });
      if (owners.length === 0 && !isLocal(id)) for (const path of paths) arrived.add(path);
    }
    const [committed, working] = await Promise.all([head, tree].map((id) => versionsIn(workspace, id, [...arrived])));
    pulled.set(position, new Set([...arrived].filter((path) => committed?.get(path) === working?.get(path))));
  }
  return { commits, pulled };
}
