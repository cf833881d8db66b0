// Turns what a user typed as the scope of a review into revisions and paths. docs/bundled.md has the rules.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { RunWork } from "../../changes/run-work.ts";
import { lastCheckpoint } from "../../changes/uncommitted-work.ts";
import { expandTilde } from "../../files/paths.ts";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { parseJson } from "../../steps/check-output-data.ts";
import { type GitContext, tryGit } from "../../workspace/git.ts";
import { emptyTree } from "../../workspace/run-objects.ts";
import { diffTrees } from "../../workspace/tree-diff.ts";
import { type ReviewedSpan, spanNamed, spanOfCommit } from "./revisions.ts";

/** A path or a pattern, and the files that it stands for. Those in the repository start at its root. */
export interface ReviewedPath {
  /** Missing for a path in which git sees no file, such as an ignored one. */
  pathspec?: string;
  files: string[];
}

export type ReviewScope =
  | { kind: "changes"; spans: ReviewedSpan[]; paths: ReviewedPath[] }
  | { kind: "files"; paths: ReviewedPath[] }
  | { kind: "feature"; files: string[] };

const SEPARATORS = /[\s,，、]+/;
/** A word that is meant as a path or a revision, so that it is a mistake if there is none. */
const LOOKS_LIKE_NAME = /[/~^*]|\.\.|\.\w+$|^(?=.*\d)[\da-f]{7,}$/;
/** Scripts that put no spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;
/** A longer text is no list of names, and git is not asked about each of its words. */
const MAX_WORDS = 300;

export const GIVE_A_SCOPE = words(
  "Give scope= paths, a commit, a range, a branch, or a feature in a few words.",
  "请用 scope= 给出路径、提交、提交范围、分支，或用几个词描述一项功能。",
);

async function listed(context: GitContext, args: string[]): Promise<string[]> {
  const { stdout } = await tryGit(context, args);
  return [...new Set(stdout.toString().split("\0"))].filter(Boolean);
}

const filesMatching = (cwd: string, pathspec: string): Promise<string[]> =>
  listed({ root: cwd }, ["ls-files", "-z", "--full-name", "-co", "--exclude-standard", "--", pathspec]);

async function pathNamed(cwd: string, word: string, work?: RunWork): Promise<ReviewedPath | undefined> {
  const path = expandTilde(word);
  const exists = existsSync(resolve(cwd, path));
  // The engine lists paths from the repository's root, so a user may too.
  const pathspecs = exists ? [`:(literal)${path}`] : [`:()${path}`, `:(top)${path}`];
  for (const pathspec of work ? pathspecs : []) {
    const files = await filesMatching(cwd, pathspec);
    if (files.length > 0) return { pathspec, files };
  }
  return exists ? { files: [resolve(cwd, path)] } : undefined;
}

/** What is not yet committed: all of it, or only what is staged. */
export async function uncommittedSpan(work: RunWork, side: "tree" | "index" = "tree"): Promise<ReviewedSpan> {
  const now = lastCheckpoint(work);
  const what =
    side === "tree" ? words("the uncommitted changes", "尚未提交的改动") : words("the staged changes", "已暂存的改动");
  return { from: now.head ?? (await emptyTree(work.workspace)), to: now[side], isCommitted: false, what };
}

async function defaultScope(work?: RunWork): Promise<ReviewScope> {
  if (!work) {
    const what = words(
      "There is nothing to review: outside git, there are no changes to go by.",
      "没有可审查的内容：这里不是 git 仓库，无从知道有哪些改动。",
    );
    throw new WfeError("empty-scope", what, words("Name the files, as in scope=src.", "请指定文件，例如 scope=src。"));
  }
  const [span, { head }] = [await uncommittedSpan(work), lastCheckpoint(work)];
  const isClean = (await diffTrees(work.workspace, span.from, span.to)).size === 0;
  return { kind: "changes", spans: [isClean && head ? await spanOfCommit(work.workspace, head) : span], paths: [] };
}

/** A path wins over a revision of the same name. */
async function meaningOf(cwd: string, word: string, work?: RunWork) {
  const path = await pathNamed(cwd, word, work);
  if (path || !work) return { word, path };
  const side = word === "uncommitted" ? "tree" : word === "staged" ? "index" : undefined;
  return { word, span: (await spanNamed(work.workspace, word)) ?? (side && (await uncommittedSpan(work, side))) };
}

/** The files that have the text in their path or their content. */
async function filesMentioning({ workspace }: RunWork, text: string): Promise<string[]> {
  const own = workspace.runsPath ? [`:(exclude,literal)${workspace.runsPath}`] : [];
  const [all, holding] = await Promise.all([
    listed(workspace, ["ls-files", "-z", "-co", "--exclude-standard", "--", ...own]),
    listed(workspace, ["grep", "-z", "-l", "-i", "-I", "-F", "--no-color", "--untracked", "-e", text, "--", ...own]),
  ]);
  return [...new Set([...all.filter((path) => path.toLowerCase().includes(text.toLowerCase())), ...holding])];
}

/** A JSON list, as `run.dirty` gives one; else one path with spaces in it; else the words. */
function wordsOf(cwd: string, typed: string): string[] {
  const list = parseJson(typed);
  if (Array.isArray(list)) return list.map(String);
  if (typed && existsSync(resolve(cwd, expandTilde(typed)))) return [typed];
  return typed.split(SEPARATORS).filter((word) => word !== "" && word !== "--");
}

function unknownScope(names: string[]): WfeError {
  const shown = oneLine(names.map((name) => `"${name}"`).join(", "), 300);
  const what = words(
    `No file, commit or branch here matches ${shown}.`,
    `这里没有与 ${shown} 对应的文件、提交或分支。`,
  );
  return new WfeError("unknown-scope", what, GIVE_A_SCOPE);
}

/** `work` is undefined outside git. Throws if the scope names something that does not exist. */
export async function resolveScope(cwd: string, typed: string, work?: RunWork): Promise<ReviewScope> {
  const all = wordsOf(cwd, typed);
  if (all.length === 0) return defaultScope(work);
  const meanings: Awaited<ReturnType<typeof meaningOf>>[] = [];
  for (const word of all.length > MAX_WORDS ? [] : all) meanings.push(await meaningOf(cwd, word, work));
  const [spans, paths] = [meanings.flatMap(({ span }) => span ?? []), meanings.flatMap(({ path }) => path ?? [])];
  const unknown = meanings.flatMap(({ word, span, path }) => (span || path ? [] : word));
  if (meanings.length > 0 && unknown.length === 0)
    return spans.length > 0 ? { kind: "changes", spans, paths } : { kind: "files", paths };
  if (unknown.length > 0 && unknown.every((word) => LOOKS_LIKE_NAME.test(word))) throw unknownScope(unknown);
  const files = work && !typed.includes("\n") ? await filesMentioning(work, typed) : [];
  // One word that the project nowhere mentions is likelier a mistyped branch than a feature.
  if (work && files.length === 0 && all.length === 1 && !UNSPACED.test(typed)) throw unknownScope(all);
  return { kind: "feature", files };
}
