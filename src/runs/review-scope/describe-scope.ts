// Words the scope of a review for the reviewers: what it is, its files, and as much of its diff as fits in a brief.
import { saveOverflow } from "../../brief/overflow-file.ts";
import { diffForPrompt } from "../../brief/prompt-diff.ts";
import type { RunWork } from "../../changes/run-work.ts";
import type { FileChange } from "../../core/authorship.ts";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { joinWords, type Localized, words } from "../../messages/localization.ts";
import { withVisibleControls } from "../../messages/visible-controls.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import type { RunContext } from "../../store/run-context.ts";
import { isUnder } from "../../workspace/commit-origin.ts";
import { git } from "../../workspace/git.ts";
import { diffTrees } from "../../workspace/tree-diff.ts";
import { GIVE_A_SCOPE, type ReviewedPath, resolveScope, uncommittedSpan } from "./resolve-scope.ts";
import type { ReviewedSpan } from "./revisions.ts";

const MAX_LIST_BYTES = 3000;

interface ScopeRequest {
  cwd: string;
  typed: string;
  /** The findings are to be fixed in the working tree, which must therefore hold what is reviewed. */
  mustBeCheckedOut: boolean;
  /** Undefined outside git. */
  work: RunWork | undefined;
}

const asItIs = (text: string): Localized => words(text, text);

function fileLines(context: RunContext, files: string[]): Localized {
  const lines = [...new Set(files)].map((path) => `- ${oneLine(path, 1000)}`);
  let room = MAX_LIST_BYTES;
  const shown = lines.filter((line) => {
    room -= Buffer.byteLength(line) + 1;
    return room >= 0;
  });
  if (shown.length === lines.length) return asItIs(lines.join("\n"));
  const [start, file] = [shown.join("\n"), saveOverflow(context, `${lines.join("\n")}\n`)];
  return words(`${start}\n- … All ${lines.length} are in ${file}`, `${start}\n- ……全部 ${lines.length} 个见 ${file}`);
}

/** The changes of these spans. If there are paths, only those within them. */
async function changesOf({ workspace }: RunWork, cwd: string, spans: ReviewedSpan[], paths: ReviewedPath[]) {
  const pathspecs = paths.flatMap(({ pathspec }) => pathspec ?? []);
  const changes: FileChange[] = [];
  if (paths.length > 0 && pathspecs.length === 0) return changes;
  for (const { from, to } of spans) {
    const args = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to, "--", ...pathspecs];
    const within = paths.length > 0 && new Set((await git({ ...workspace, root: cwd }, args)).split("\0"));
    for (const change of (await diffTrees(workspace, from, to)).values())
      if (!within || within.has(change.path)) changes.push(change);
  }
  return changes;
}

/** A reviewer must see a control character that the change brings in. */
const diffWords = async (context: RunContext, { workspace }: RunWork, changes: FileChange[]): Promise<Localized> =>
  asItIs(
    withVisibleControls(
      (await diffForPrompt(context, { workspace, changes, notices: "" })).replaceAll("\r\n", "\n"),
    ).trim(),
  );

/** How to read a committed span in full. Throws if its findings could not be fixed here. */
async function whereToRead({ workspace }: RunWork, { from, to, what }: ReviewedSpan, mustBeCheckedOut: boolean) {
  const [start, end] = [from.slice(0, 12), to.slice(0, 12)];
  const diff = `\`git diff ${start} ${end}\``;
  if (await isUnder(workspace, to, "HEAD"))
    return words(`That is ${diff}. The files may have changed since.`, `即 ${diff}。这些文件此后可能又有改动。`);
  if (mustBeCheckedOut) {
    throw new WfeError(
      "scope-not-checked-out",
      words(
        `The working tree does not hold ${what.en}, so nothing could be fixed in it.`,
        `当前工作区里没有${what.zh}，无法在这里修复。`,
      ),
      words(
        "Switch to that branch and start again, or only review it: fix=false",
        "请切换到那个分支后重新运行，或只审查不修复：fix=false",
      ),
    );
  }
  return words(
    `That is ${diff}. It is not checked out, so read its files with \`git show ${end}:PATH\`.`,
    `即 ${diff}。它没有检出到工作区，请用 \`git show ${end}:路径\` 读取其中的文件。`,
  );
}

async function changesWords(
  context: RunContext,
  { cwd, typed, mustBeCheckedOut }: ScopeRequest,
  work: RunWork,
  { spans, paths }: { spans: ReviewedSpan[]; paths: ReviewedPath[] },
): Promise<Localized[]> {
  const names = spans.map(({ what }) => what);
  const { en, zh } = words(joinWords(names, "; ").en, joinWords(names, "；").zh);
  const what =
    paths.length > 0 ? words(`${en}, within "${oneLine(typed)}"`, `${zh}（限于「${oneLine(typed)}」）`) : { en, zh };
  const changes = await changesOf(work, cwd, spans, paths);
  if (changes.length === 0) {
    const nothing = words(`There is nothing to review in ${what.en}.`, `没有可审查的内容：${what.zh}是空的。`);
    throw new WfeError("empty-scope", nothing, spans[0]?.ifEmpty ?? GIVE_A_SCOPE);
  }
  const lines = [words(`Under review: ${what.en}.`, `审查范围：${what.zh}。`)];
  for (const span of spans) if (span.isCommitted) lines.push(await whereToRead(work, span, mustBeCheckedOut));
  return [joinWords(lines, "\n"), await diffWords(context, work, changes)];
}

async function filesWords(context: RunContext, { cwd, work }: ScopeRequest, paths: ReviewedPath[]) {
  const files = paths.flatMap((path) => path.files);
  const lines = [
    words("Under review: these files, whole.", "审查范围：下列文件的全部内容。"),
    fileLines(context, files),
  ];
  const changes = work ? await changesOf(work, cwd, [await uncommittedSpan(work)], paths) : [];
  if (!work || changes.length === 0) return lines;
  const lead = words("They include these uncommitted changes.", "其中包含以下尚未提交的改动。");
  return [...lines, lead, await diffWords(context, work, changes)];
}

function featureWords(context: RunContext, typed: string, files: string[]): Localized[] {
  const what = words(`Under review, in the user's description: ${typed}`, `审查范围（用户的描述）：${typed}`);
  const find = words(
    "That is no path or commit, so find the code yourself, and say which files you reviewed.",
    "这不是路径或提交，请自行找到相关代码，并写明审查了哪些文件。",
  );
  const start = words("These files mention it:", "这些文件提到了它：");
  return [what, find, ...(files.length > 0 ? [start, fileLines(context, files)] : [])];
}

/** Throws if the scope is unknown or empty. */
export async function describeScope(context: RunContext, request: ScopeRequest): Promise<Localized> {
  const { cwd, typed, work } = request;
  const scope = await resolveScope(cwd, typed, work);
  if (scope.kind === "feature") return joinWords(featureWords(context, typed, scope.files), "\n\n");
  const lines =
    scope.kind === "changes" && work
      ? await changesWords(context, request, work, scope)
      : await filesWords(context, request, scope.paths);
  return joinWords(lines, "\n\n");
}
