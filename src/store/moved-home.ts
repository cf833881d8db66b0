// Lets a run follow its `<home>` to another path, as when a vault is synced to another machine.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CwdAndGitBaseline, Run } from "../core/run.ts";
import { toState } from "../core/run-state-conversion.ts";
import { realPath, repositoryRoot, runsFolder } from "../files/paths.ts";

/** The old and the new path of a folder. */
type FolderMove = [from: string, to: string];

const liesIn = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`);

function afterMoves(moves: FolderMove[], path: string): string {
  const move = moves.find(([from]) => liesIn(path, from));
  return move ? move[1] + path.slice(move[0].length) : path;
}

/** A repository has moved with `<home>` if it lay in it or around it, or was reached through a link in it. */
function repositoryMove(home: FolderMove, { cwd, baseline }: CwdAndGitBaseline): FolderMove | undefined {
  if (!baseline) return undefined;
  const [[from, to], { root }] = [home, baseline];
  if (liesIn(root, from)) return [root, realPath(afterMoves([home], root))];
  const inside = liesIn(from, root) ? to : cwd && liesIn(cwd, from) ? afterMoves([home], cwd) : undefined;
  if (inside === undefined || existsSync(join(root, ".git"))) return undefined;
  const found = repositoryRoot(realPath(inside));
  return existsSync(join(found, ".git")) ? [root, found] : undefined;
}

/** Changes the run's paths in place, if its file lies in another `<home>` and its own is gone. Says whether it did. */
export function followMovedHome(path: string, run: Run): boolean {
  const home = dirname(dirname(dirname(path)));
  if (home === run.home || dirname(path) !== runsFolder(home) || existsSync(runsFolder(run.home))) return false;
  const homeMove: FolderMove = [run.home, home];
  const undos = run.undos ?? [];
  const steps = [...toState(run).steps, ...undos.flatMap(({ state }) => state.steps)];
  const expansions = [...new Set(steps.flatMap(([, { expansion }]) => expansion ?? []))];
  const places = [run, ...expansions.flatMap(({ workplace }) => workplace ?? []), ...(run.trees ?? [])];
  const roots = new Map(places.map((place) => repositoryMove(homeMove, place)).filter((move) => move !== undefined));
  const move = <Key extends string>(holder: { [key in Key]?: string } | undefined, ...keys: Key[]): void => {
    for (const key of keys) if (holder?.[key]) holder[key] = afterMoves([homeMove, ...roots], holder[key]);
  };
  for (const holder of [...places.map(({ baseline }) => baseline), ...undos.flatMap(({ trees }) => trees)])
    if (holder?.root) holder.root = roots.get(holder.root) ?? holder.root;
  move(run, "home", "cwd", "startedIn", "templatePath");
  move(run.workflow, "reference");
  move(run.worktree, "repository");
  for (const { workplace } of expansions) move(workplace, "cwd");
  for (const values of [run.inputs, ...expansions.flatMap(({ inputs = {}, env = {} }) => [inputs, env])])
    move(values, ...Object.keys(values));
  return true;
}
