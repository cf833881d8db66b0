// Works out what a run would publish, for a person to approve. The push and the pull request then take these very values,
// so nothing that happens meanwhile can add to them.
import { masked } from "../../brief/excerpt.ts";
import { diffForPrompt } from "../../brief/prompt-diff.ts";
import { ownCommits } from "../../changes/own-commits.ts";
import type { RunWork } from "../../changes/run-work.ts";
import { lastCheckpoint, uncommittedWork } from "../../changes/uncommitted-work.ts";
import { changedByRun } from "../../changes/work-variables.ts";
import { shortHash } from "../../files/hash.ts";
import { oneLine, printable } from "../../messages/escape-and-quote.ts";
import { counted, joinWords, type Localized, words } from "../../messages/localization.ts";
import { lineWithFiles } from "../../messages/run-summary.ts";
import { withVisibleControls } from "../../messages/visible-controls.ts";
import { knownSecrets, variablesIn } from "../../secrets/seal.ts";
import type { RunContext } from "../../store/run-context.ts";
import { git } from "../../workspace/git.ts";
import { changesByCommit, diffTrees } from "../../workspace/tree-diff.ts";
import { commitLines, commitsBeyond, fetchBase, type ListedCommit } from "./base-branch.ts";
import type { PullRequestDraft } from "./open-pull-request.ts";
import type { PullRequestTarget } from "./read-issue.ts";

/** GitHub takes 256 characters for a title. The text must also fit in a program's argument. */
const MAX_TITLE = 250;
const MAX_TEXT = 20_000;
const MAX_SEARCHED_BYTES = 64 * 1024 * 1024;

/** `text` is for the person who approves. `not_opened` says why there is nothing to publish. */
type Proposal =
  { text: string; push: { remote: string; refspec: string }; pull_request: PullRequestDraft } | { not_opened: string };

/** The newest commit that holds work of the run's. It need not be the run's own: the user may have amended that. */
async function tipOfWork(work: RunWork, unpublished: ListedCommit[], own: ReadonlyMap<string, unknown>) {
  const files = new Set(changedByRun(work));
  const changes = await changesByCommit(work.workspace, work.baseline.head, lastCheckpoint(work).head);
  const touching = new Set(changes.flatMap(({ commit, path }) => (files.has(path) ? commit : [])));
  return unpublished.find(({ id }) => own.has(id) || touching.has(id))?.id;
}

async function draftOf(context: RunContext, work: RunWork, target: PullRequestTarget, commit: string) {
  const message = await git(work.workspace, ["log", "-1", "--no-show-signature", "--format=%B", commit, "--"]);
  const { run } = context;
  const [subject = "", ...rest] = masked(context, printable(message)).trim().split("\n");
  const text = [...rest.join("\n").trim()].slice(0, MAX_TEXT).join("");
  return {
    host: target.host,
    repository: target.base.repository,
    base: target.base.branch,
    from: target.head.repository,
    // No word of the issue's is in the name. It is this run's alone, and stays the same if the run is redone.
    branch: `wfe/issue-${target.issue}-${shortHash(`${run.id} ${run.createdAt} ${work.baseline.root}`)}`,
    commit,
    title: oneLine(subject, MAX_TITLE),
    body: `${text}\n\nCloses #${target.issue}`.trim(),
  } satisfies PullRequestDraft;
}

function destinationWords({ head }: PullRequestTarget, draft: PullRequestDraft, count: number): Localized {
  const { host, from, branch, repository, base } = draft;
  return words(
    `Push ${counted(count, "commit")} to the branch ${branch} of ${host}/${from} (${head.remote}), and open a pull request into ${base} of ${repository}?`,
    `是否把 ${count} 个提交推送到 ${host}/${from}（${head.remote}）的分支 ${branch}，并向 ${repository} 的 ${base} 发起拉取请求？`,
  );
}

function commitWords(commits: ListedCommit[], own: ReadonlyMap<string, unknown>): Localized[] {
  const [runs, others] = [commits.filter(({ id }) => own.has(id)), commits.filter(({ id }) => !own.has(id))];
  const ofOthers = words(
    `This also publishes ${counted(others.length, "commit")} that the run did not make:\n${commitLines(others)}`,
    `注意：其中 ${others.length} 个提交不是本次运行做的，也会一并公开：\n${commitLines(others)}`,
  );
  const ofRun = words(`The run's commits:\n${commitLines(runs)}`, `本次运行的提交：\n${commitLines(runs)}`);
  return [...(others.length > 0 ? [ofOthers] : []), ...(runs.length > 0 ? [ofRun] : [])];
}

/** The approval masks a secret, and a later commit may have removed it again. It would be published all the same. */
async function secretWords({ workspace }: RunWork, base: string, tip: string): Promise<Localized[]> {
  const raw = ["--patch", "--unified=0", "--text", "--no-color", "--no-ext-diff", "--no-textconv", "--format=%B"];
  const log = await git(workspace, ["log", ...raw, tip, `^${base}`, "--"], { maxBytes: MAX_SEARCHED_BYTES });
  const names = [...new Set(variablesIn(log, knownSecrets()))].join(", ");
  const warning = words(
    `Warning: these commits hold the secret ${names} of your environment. Below it is shown as ***, but the push would publish it.`,
    `警告：这些提交里含有你环境中的机密 ${names}。下文把它显示为 ***，但推送会将它原样公开。`,
  );
  return names ? [warning] : [];
}

function draftWords({ title, body }: PullRequestDraft): Localized {
  const text = body.replace(/^/gm, "> ");
  return words(`Title: ${title}\nText:\n${text}`, `标题：${title}\n正文：\n${text}`);
}

export async function propose(context: RunContext, work: RunWork, target: PullRequestTarget): Promise<Proposal> {
  const { workspace } = work;
  const say = (parts: Localized[]): string => joinWords(parts, "\n\n")[context.run.language];
  const [base, own] = [await fetchBase(workspace.root, target.base), await ownCommits(context, work)];
  const tip = await tipOfWork(work, await commitsBeyond(workspace, base, "HEAD"), own);
  const left = lineWithFiles(
    words(
      "The run also changed these, which are uncommitted and stay here",
      "以下改动也出自本次运行，但未提交，不会推送",
    ),
    (await uncommittedWork(work)).map(({ path }) => path),
  );
  const start = tip && (await git(workspace, ["merge-base", base, tip]));
  const changes = start ? [...(await diffTrees(workspace, start, tip)).values()] : [];
  if (!tip || changes.length === 0) {
    const nothing = words(
      `The run has committed no change that ${target.base.branch} lacks, so nothing is pushed and no pull request is opened.`,
      `本次运行没有提交任何 ${target.base.branch} 之外的改动，因此不推送，也不发起拉取请求。`,
    );
    return { not_opened: say([nothing, ...left]) };
  }
  const [commits, draft] = [await commitsBeyond(workspace, base, tip), await draftOf(context, work, target, tip)];
  const diff = withVisibleControls(await diffForPrompt(context, { workspace, changes, notices: "" })).trim();
  const log = `git log -p ${base.slice(0, 12)}..${tip.slice(0, 12)}`;
  return {
    text: say([
      destinationWords(target, draft, commits.length),
      ...(await secretWords(work, base, tip)),
      ...commitWords(commits, own),
      ...left,
      draftWords(draft),
      words(diff, diff),
      words(`To read each commit: ${log}`, `逐个查看提交：${log}`),
    ]),
    push: { remote: target.head.remote, refspec: `${tip}:refs/heads/${draft.branch}` },
    pull_request: draft,
  };
}
