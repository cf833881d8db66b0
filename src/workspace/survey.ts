// Where a run's working tree stands now, against its baseline.
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import type { Site } from "./baseline.ts";
import { hasObject } from "./git.ts";
import { repositoryAt } from "./repository.ts";
import { emptyTree, openWorkspace, snapshot, type Workspace } from "./snapshot.ts";
import { readStatus } from "./status.ts";
import { compare } from "./trees.ts";

export interface Present {
  workspace: Workspace;
  head: string | null;
  /** The working files. */
  tree: string;
}

export interface Survey extends Present {
  /** The baseline's HEAD, or the empty tree. */
  base: string;
  /** The baseline's snapshot; `base` where that is lost. */
  start: string;
  /** The run's folder, and the snapshot with it, is gone: what became of the user's files can only be guessed. */
  snapshotLost: boolean;
  /** `run.changed`. */
  changed: string[];
  /** Files that differ from `start`, though not by the run's doing. */
  foreign: string[];
}

export async function lookAt(site: Site): Promise<Present> {
  const root = site.clone ?? site.baseline.root;
  const repository = repositoryAt(root);
  const workspace = repository && openWorkspace(repository, site);
  const status = workspace && (await readStatus(workspace, workspace.hidden));
  if (!workspace || !status) {
    throw new WfeError(
      "repository-gone",
      words(
        `The run works in ${root}, where git finds no repository now.`,
        `此运行的工作目录 ${root} 已不是可用的 git 仓库。`,
      ),
      words("Put the repository back there, or start a new run.", "请把仓库放回原处，或重新开始一次运行。"),
    );
  }
  return { workspace, head: status.head, tree: await snapshot(workspace, status, site.baseline.dirty) };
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

export async function survey(site: Site): Promise<Survey> {
  const { baseline } = site;
  const present = await lookAt(site);
  const { workspace, tree } = present;
  const base = await baseOf(workspace, baseline.head);
  const snapshotLost = baseline.tree !== base && !(await hasObject(workspace, baseline.tree));
  const start = snapshotLost ? base : baseline.tree;
  const differing = [...(await compare(workspace, start, tree)).keys()];

  const dirty = new Set(baseline.dirty);
  // Another clone never had the user's uncommitted work: there, a file that is as in HEAD was not changed.
  const touched = site.clone ? await compare(workspace, base, tree) : undefined;
  const isForeign = (path: string): boolean => dirty.has(path) && (touched ? !touched.has(path) : snapshotLost);
  const changed = differing.filter((path) => !isForeign(path));
  return { ...present, base, start, snapshotLost, changed, foreign: differing.filter(isForeign) };
}
