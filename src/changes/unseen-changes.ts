// What a judge would miss in a run's diff or in `git status`.
import { pathsOf } from "../core/authorship.ts";
import { matchesPatterns } from "../files/path-patterns.ts";
import { statsAt } from "../workspace/installed-packages.ts";
import { hiddenByNewRules } from "../workspace/new-ignore-rules.ts";
import { overlookedFiles } from "../workspace/overlooked-files.ts";
import { editedDependencies, ignoredPathsOf } from "./ignored-changes.ts";
import { filesAtStart } from "./protected-files.ts";
import type { RunWork } from "./run-work.ts";

/** What installing, building and testing leave behind in any project. */
const USUAL_CACHES = `node_modules __pycache__/ *.py[co] .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .tox/
  *.egg-info/ .coverage .coverage.* htmlcov/ coverage/ .nyc_output/ .cache/ .turbo/ .eslintcache *.tsbuildinfo target/
  .gradle/ *.log .DS_Store .*.sw? .idea/ .husky/_/ .claude/settings.local.json`.split(/\s+/);

export interface UnseenChanges {
  /** Files and `folders/` that git ignores, and that are new. Ignored files that were edited count too, outside folders. */
  ignored: string[];
  /** Those that git ignores by a rule which was added during the run, each with the file that has the rule. */
  hidden: Map<string, string>;
  dependencies: string[];
  /** Changed files that are marked assume-unchanged or skip-worktree. */
  overlooked: string[];
}

export async function unseenChanges(work: RunWork): Promise<UnseenChanges> {
  const { workspace, changes } = work;
  const [paths, marked] = await Promise.all([ignoredPathsOf(workspace), overlookedFiles(workspace)]);
  const overlooked = pathsOf(changes.filter(({ path, author }) => author !== "outside" && marked.has(path)));
  const { added, fromStart, startedAt } = paths;
  if (startedAt === undefined) return { ignored: [], hidden: new Map(), dependencies: [], overlooked };
  const isEdited = (path: string) => !path.endsWith("/") && (statsAt(workspace.root, path)?.ctimeMs ?? 0) > startedAt;
  const matters = (path: string): boolean => !matchesPatterns(USUAL_CACHES, path);
  const hidden = await hiddenByNewRules(workspace, filesAtStart(work), added.filter(matters));
  return {
    ignored: [...added, ...fromStart.filter(isEdited)].filter((path) => matters(path) && !hidden.has(path)),
    hidden,
    dependencies: await editedDependencies(workspace, paths),
    overlooked,
  };
}
