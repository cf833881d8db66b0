// Where a run's working tree stands now, against its baseline.
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import type { BaselineContext } from "./baseline.ts";
import { hasObject } from "./git.ts";
import { listedIn, repositoryAt } from "./repository.ts";
import { emptyTree, openWorkspace, snapshot, type Workspace } from "./snapshot.ts";
import { readStatus, type Status } from "./status.ts";
import { compare, type FileChange } from "./trees.ts";

export interface BaselineComparison {
  workspace: Workspace;
  head: string | null;
  /** The working files now. */
  tree: string;
  /** The baseline's HEAD, or the empty tree. */
  base: string;
  /** The baseline's snapshot; `base` where that is lost. */
  start: string;
  /** The run's folder, and the snapshot with it, is gone: what became of the user's files can only be guessed. */
  snapshotLost: boolean;
  /** The user's uncommitted work: from `base` to `start`. */
  worked: Map<string, FileChange>;
  /** `run.changed`. */
  changed: string[];
  /** Files that differ from `start`, though not by the run's doing. */
  foreign: string[];
}

export async function enter(context: BaselineContext): Promise<{ workspace: Workspace; status: Status }> {
  const root = context.clone ?? context.baseline.root;
  const repository = repositoryAt(root);
  const workspace = repository && openWorkspace(repository, context);
  const status = workspace && (await readStatus(workspace, workspace.hidden));
  if (workspace && status) return { workspace, status };
  throw new WfeError(
    "repository-gone",
    words(
      `The run works in ${root}, where git finds no repository now.`,
      `此运行的工作目录 ${root} 已不是可用的 git 仓库。`,
    ),
    words("Put the repository back there, or start a new run.", "请把仓库放回原处，或重新开始一次运行。"),
  );
}

async function baseOf(workspace: Workspace, head: string | null): Promise<string> {
  if (head === null) return emptyTree(workspace);
  if (await hasObject(workspace, head)) return head;
  throw new WfeError(
    "base-gone",
    words(
      `The run began at commit ${head}, which ${workspace.root} does not have.`,
      `此运行始于提交 ${head}，但 ${workspace.root} 中没有这个提交。`,
    ),
    words("Fetch that commit, or start a new run.", "请取回（fetch）该提交，或重新开始一次运行。"),
  );
}

export async function compareToBaseline(context: BaselineContext): Promise<BaselineComparison> {
  const { baseline } = context;
  const { workspace, status } = await enter(context);
  const base = await baseOf(workspace, baseline.head);
  const snapshotLost = baseline.tree !== base && !(await hasObject(workspace, baseline.tree));
  const start = snapshotLost ? base : baseline.tree;
  const worked = await compare(workspace, base, start);
  const tree = await snapshot(workspace, status, [...worked.keys()]);
  const differing = [...(await compare(workspace, start, tree)).values()];

  const wasDirty = listedIn(baseline.dirty);
  // Another clone never had the user's uncommitted work: there, a file that is as in the base was not changed.
  const isForeign = ({ path, after }: FileChange): boolean =>
    context.clone ? worked.get(path)?.before === after : snapshotLost && wasDirty(path);
  const changed = differing.filter((change) => !isForeign(change)).map(({ path }) => path);
  const foreign = differing.filter(isForeign).map(({ path }) => path);
  return { workspace, head: status.head, tree, base, start, snapshotLost, worked, changed, foreign };
}
