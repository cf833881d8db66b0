// Judges a commit step: the run's work is committed, and the user's is neither committed nor lost.
import { relative, resolve } from "node:path";
import type { BaselineContext } from "./baseline.ts";
import { type BaselineComparison, compareToBaseline } from "./compare-to-baseline.ts";
import { git, hasObject } from "./git.ts";
import { findRepository, foldersOf, listedIn } from "./repository.ts";
import { emptyTree } from "./snapshot.ts";
import { type Committed, changesByCommit, compare, type FileChange, type FileVersion, idOf } from "./trees.ts";
import { fateOf, holdsUserWork, leavesOnlyUserWork, quotesUserWork, type Versions } from "./user-work.ts";

/** A version of the user's that is gone from the working tree, and the tree that still has it. */
export interface Loss {
  path: string;
  version: FileVersion;
  tree: string;
}

export interface CommitVerdict {
  survey: BaselineComparison;
  /** The run's changes that are neither committed nor named in the report. */
  uncommitted: string[];
  /** Those that the report names. */
  left: string[];
  /** Files in which a commit took the user's work. */
  swept: string[];
  /** Those to take out of the index again: not the ones whose work was only staged, and would go with it. */
  unstage: string[];
  /** The last commit before the first such one; null if that was the repository's first. */
  beforeSweep: string | null;
  lost: Loss[];
  reworked: Loss[];
  /** HEAD has dropped a change that it had when the run began. */
  rewritten: boolean;
}

/** What the user had done, and what has happened since. */
interface Evidence {
  context: BaselineContext;
  survey: BaselineComparison;
  /** HEAD, or the empty tree. */
  tip: string;
  /** Base to the baseline's working files, and to its index. */
  worked: Map<string, FileChange>;
  staged: Map<string, FileChange>;
  /** Base to HEAD, and to the working files now. */
  toHead: Map<string, FileChange>;
  toNow: Map<string, FileChange>;
  /** Every version that the new commits hold, the oldest first. One that a later commit took back is still published. */
  history: Committed[];
}

/** The site as seen from `cwd`, which may be in another clone of the same history. */
export async function siteFrom(context: BaselineContext, cwd: string): Promise<BaselineContext> {
  const here = findRepository(cwd);
  const { root, head } = context.baseline;
  const isClone = here && here.root !== root && head !== null && (await hasObject(here, head));
  return isClone ? { ...context, clone: here.root } : context;
}

async function gather(context: BaselineContext): Promise<Evidence> {
  const found = await compareToBaseline(context);
  const { workspace, base, head, worked } = found;
  const tip = head ?? (await emptyTree(workspace));
  const [staged, toHead, toNow, history] = await Promise.all([
    compare(workspace, base, (!found.snapshotLost && context.baseline.staged) || base),
    compare(workspace, base, tip),
    compare(workspace, base, found.tree),
    changesByCommit(workspace, context.baseline.head, head),
  ]);
  // What only a merge brought in has no commit of its own in `history`.
  for (const change of toHead.values()) history.push({ ...change, commit: "" });
  return { context, survey: found, tip, worked, staged, toHead, toNow, history };
}

function versionsOf({ toHead, toNow }: Evidence, { path, before: base, after: user }: FileChange): Versions {
  const at = (changes: Map<string, FileChange>): FileVersion => (changes.get(path) ?? { after: base }).after;
  return { base, user, head: at(toHead), now: at(toNow) };
}

/** The objects of the user's files that are no longer in their place, and so may have been moved. */
function displaced(evidence: Evidence): Set<string | undefined> {
  const gone = [...evidence.worked.values()].filter((own) => own.after && !versionsOf(evidence, own).now);
  return new Set(gone.map(({ after }) => idOf(after)));
}

async function findSweeps(evidence: Evidence): Promise<Committed[]> {
  const { context, survey, worked, staged, history } = evidence;
  const wasDirty = listedIn(context.baseline.dirty);
  if (survey.snapshotLost) return context.clone ? [] : history.filter(({ path }) => wasDirty(path));
  const holds = context.clone ? quotesUserWork : holdsUserWork;
  const moved = context.clone ? new Set() : displaced(evidence);
  const sweeps = new Map<string, Committed>();
  for (const change of history) {
    if (sweeps.has(change.path)) continue;
    let swept = change.before === null && moved.has(idOf(change.after));
    for (const own of [worked.get(change.path), staged.get(change.path)]) {
      swept ||= own !== undefined && (await holds(survey.workspace, versionsOf(evidence, own), change.after));
    }
    if (swept) sweeps.set(change.path, change);
  }
  return [...sweeps.values()];
}

/** Work that was only staged is in no working file: it is kept as long as the index, or now the file, has it. */
async function findStagedLosses(evidence: Evidence, swept: Set<string>): Promise<Loss[]> {
  const { context, survey, worked, staged } = evidence;
  const only = [...staged.values()].filter(({ path, after }) => after && !worked.has(path) && !swept.has(path));
  if (only.length === 0 || !context.baseline.staged) return [];
  const tree = context.baseline.staged;
  const index = new Set((await git(survey.workspace, ["ls-files", "--stage", "-z"])).split("\0"));
  return only
    .filter((own) => !index.has(`${own.after} 0\t${own.path}`) && versionsOf(evidence, own).now !== own.after)
    .map(({ path, after }) => ({ path, version: after, tree }));
}

async function findLosses(evidence: Evidence, swept: Set<string>): Promise<Pick<CommitVerdict, "lost" | "reworked">> {
  const { context, survey, worked, toNow } = evidence;
  // The user's work lies in their own tree, out of another clone's reach.
  if (context.clone) return { lost: [], reworked: [] };
  const tree = context.baseline.tree;
  if (survey.snapshotLost) {
    const differing = new Set([...toNow.keys()].flatMap((path) => [path, ...foldersOf(path)]));
    // Work that was only staged never differed in the working files.
    const clean = context.baseline.staged ? [] : context.baseline.dirty.filter((path) => !differing.has(path));
    return { lost: clean.map((path) => ({ path, version: null, tree })), reworked: [] };
  }
  const arrived = new Set([...toNow.values()].filter(({ path }) => !worked.has(path)).map(({ after }) => idOf(after)));
  const lost = await findStagedLosses(evidence, swept);
  const reworked: Loss[] = [];
  for (const own of worked.values()) {
    const versions = versionsOf(evidence, own);
    const moved = own.after !== null && versions.now === null && arrived.has(idOf(own.after));
    const fate = moved ? "kept" : await fateOf(survey.workspace, versions);
    const loss = { path: own.path, version: own.after, tree };
    // With nothing uncommitted in the file, work that no commit took is gone.
    const vanished = !moved && versions.now === versions.head && !swept.has(own.path);
    if (fate === "discarded" || vanished) lost.push(loss);
    else if (fate === "reworked" && !swept.has(own.path)) reworked.push(loss);
  }
  return { lost, reworked };
}

/** The files in which something of the run's is not committed. */
async function findUncommitted(evidence: Evidence): Promise<string[]> {
  const { context, survey, worked, staged, tip } = evidence;
  const isUnknown = listedIn(survey.snapshotLost && !context.clone ? context.baseline.dirty : []);
  const paths: string[] = [];
  for (const { path } of (await compare(survey.workspace, tip, survey.tree)).values()) {
    let usersOnly = isUnknown(path);
    for (const own of [worked.get(path), staged.get(path)]) {
      usersOnly ||= own !== undefined && (await leavesOnlyUserWork(survey.workspace, versionsOf(evidence, own)));
    }
    if (!usersOnly) paths.push(path);
  }
  return paths;
}

/** A rebase, or a new message, keeps every change and so is no rewrite. */
async function isRewritten({ workspace, head }: BaselineComparison, base: string | null): Promise<boolean> {
  if (base === null || head === base) return false;
  if (head === null) return true;
  const args = ["rev-list", "--left-only", "--cherry-pick", "--no-merges", "--max-count=1", `${base}...${head}`, "--"];
  return (await git(workspace, args)) !== "";
}

/** The names in a report's `data.left`, each as a path from the root and as one from where the step worked. */
function pathsNamed(names: string[], root: string, cwd: string): string[] {
  return names.flatMap((name) => [root, cwd].map((folder) => relative(root, resolve(folder, name))));
}

/** `names`: the files or folders that the report says were left uncommitted on purpose. */
export async function judgeCommit(context: BaselineContext, names: string[], cwd: string): Promise<CommitVerdict> {
  const evidence = await gather(context);
  const { survey } = evidence;
  const sweeps = await findSweeps(evidence);
  const swept = new Set(sweeps.map(({ path }) => path));
  const { lost, reworked } = await findLosses(evidence, swept);
  const faulted = new Set([...swept, ...lost.map(({ path }) => path)]);
  const open = (await findUncommitted(evidence)).filter((path) => !faulted.has(path));

  const isNamed = listedIn(pathsNamed(names, survey.workspace.root, cwd).flatMap((path) => [path, `${path}/`]));
  const first = sweeps[0]?.commit;
  const parents = first && (await git(survey.workspace, ["rev-parse", `${first}^@`]));
  return {
    survey,
    uncommitted: open.filter((path) => !isNamed(path)),
    left: open.filter(isNamed),
    swept: [...swept],
    unstage: [...swept].filter((path) => evidence.worked.has(path) || !evidence.staged.has(path)),
    beforeSweep: first ? parents?.split("\n")[0] || null : context.baseline.head,
    lost,
    reworked,
    rewritten: await isRewritten(survey, context.baseline.head),
  };
}
