// Reads an issue, and finds out where a pull request for it would go. All that could stop that is said here, early.
import * as z from "zod";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import type { RunContext } from "../../store/run-context.ts";
import { findRepository } from "../../workspace/find-repository.ts";
import type { GitContext } from "../../workspace/git.ts";
import { callApi } from "./call-gh.ts";
import { type IssuePost, quoteIssue } from "./quote-issue.ts";
import { type GitHubRemote, type GitHubRepository, gitHubRemotes, pushRemotes } from "./remotes.ts";

const REMOTE = z.object({ remote: z.string(), repository: z.string() });

/** Where the pull request for an issue goes: from a new branch of `head` into the default branch of `base`. */
export const PULL_REQUEST_TARGET = z.object({
  host: z.string(),
  issue: z.number(),
  base: REMOTE.extend({ branch: z.string() }),
  head: REMOTE,
});

export type PullRequestTarget = z.infer<typeof PULL_REQUEST_TARGET>;

const REPOSITORY = z.object({
  full_name: z.string(),
  default_branch: z.string(),
  permissions: z.object({ push: z.boolean() }).optional(),
  source: z.object({ full_name: z.string() }).optional(),
});
const POST = z.object({
  body: z.string().nullish(),
  user: z.object({ login: z.string() }).nullish(),
  author_association: z.string().optional(),
});
const ISSUE = POST.extend({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  state: z.string(),
  comments: z.number(),
  pull_request: z.unknown().optional(),
});

type RepositoryFacts = z.infer<typeof REPOSITORY>;

const COMMENTS_PER_PAGE = 100;
const MAX_COMMENTS = 500;
const ISSUE_REFERENCE =
  /^(?:#?|https?:\/\/(?:www\.)?(?<host>[\w.-]+)\/(?<repository>[\w-]+\/[\w.-]+)\/(?:issues|pull)\/)(?<number>\d{1,10})\/?(?:[?#]\S*)?$/;

const GIVE_AN_ISSUE = words(
  "Give an issue's number or URL, as in issue=12.",
  "请给出 issue 的编号或网址，例如 issue=12。",
);

const isSame = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

function parseReference(typed: string): Partial<GitHubRepository> & { number: number } {
  const { number, host, repository } = ISSUE_REFERENCE.exec(typed.trim())?.groups ?? {};
  if (number) return { number: Number(number), host, repository };
  const shown = oneLine(typed);
  throw new WfeError("bad-issue", words(`"${shown}" names no issue.`, `「${shown}」不是一个 issue。`), GIVE_AN_ISSUE);
}

function factsOf({ host, repository, name }: GitHubRemote): Promise<RepositoryFacts> {
  const ifNotFound = new WfeError(
    "no-repository",
    words(
      `${host} has no repository ${repository} that your login can see.`,
      `${host} 上没有仓库 ${repository}，或当前登录的账号看不到它。`,
    ),
    words(
      `Check the URL of the remote ${name}, and your account with: gh auth status`,
      `请检查远程 ${name} 的地址，并用 gh auth status 确认账号。`,
    ),
  );
  return callApi({ host, path: `repos/${repository}`, answer: REPOSITORY, ifNotFound });
}

/** The remote that an issue's URL names, or else the first. */
async function homeOfIssue(context: GitContext, { host, repository }: Partial<GitHubRepository>) {
  const remotes = await gitHubRemotes(context);
  if (!host || !repository) return { remote: remotes[0], facts: await factsOf(remotes[0]) };
  const onHost = remotes.filter((remote) => isSame(remote.host, host));
  const named = onHost.find((remote) => isSame(remote.repository, repository));
  // A remote may still have the name from before the repository was renamed.
  for (const remote of named ? [named] : onHost) {
    const facts = await factsOf(remote);
    if (named || isSame(facts.full_name, repository)) return { remote, facts };
  }
  throw new WfeError(
    "other-repository",
    words(
      `That issue belongs to ${host}/${repository}, which is no remote of this repository.`,
      `这个 issue 属于 ${host}/${repository}，而它不是此仓库的远程。`,
    ),
    words(
      `Start in a clone of it. If this is a fork of it, add it: git remote add upstream https://${host}/${repository}.git`,
      `请到它的克隆里运行。如果这里是它的 fork，请添加远程：git remote add upstream https://${host}/${repository}.git`,
    ),
  );
}

/** The first remote that the user may push to, and from which GitHub takes a pull request for `base`. */
async function headFor(context: GitContext, base: GitHubRemote, baseFacts: RepositoryFacts) {
  const family = ({ source, full_name }: RepositoryFacts): string => source?.full_name ?? full_name;
  for (const remote of await pushRemotes(context, base)) {
    const facts = isSame(remote.repository, base.repository) ? baseFacts : await factsOf(remote);
    if (facts.permissions?.push !== false && family(facts) === family(baseFacts))
      return { remote: remote.name, repository: facts.full_name };
  }
  throw new WfeError(
    "no-push-access",
    words(
      `You may not push to ${baseFacts.full_name}, and origin is no fork of yours.`,
      `你没有 ${baseFacts.full_name} 的推送权限，origin 也不是你的 fork。`,
    ),
    words("Make one: gh repo fork --remote", "请先 fork：gh repo fork --remote"),
  );
}

async function commentsOf(host: string, issuePath: string, count: number): Promise<IssuePost[]> {
  const comments: IssuePost[] = [];
  for (let page = 1; (page - 1) * COMMENTS_PER_PAGE < Math.min(count, MAX_COMMENTS); page++) {
    const path = `${issuePath}/comments?per_page=${COMMENTS_PER_PAGE}&page=${page}`;
    comments.push(...(await callApi({ host, path, answer: z.array(POST) })));
  }
  return comments;
}

/** `quote` is all that holds the issue's own words. */
export async function readIssue(context: RunContext, cwd: string, typed: string) {
  const reference = parseReference(typed);
  const repository = findRepository(cwd);
  if (!repository) {
    throw new WfeError(
      "no-repository",
      words(`${cwd} is in no git repository.`, `${cwd} 不在 git 仓库中。`),
      words("Start in a clone of the issue's repository.", "请到该 issue 所在仓库的克隆里运行。"),
    );
  }
  const { remote, facts } = await homeOfIssue(repository, reference);
  const [{ host }, { number }, name] = [remote, reference, facts.full_name];
  const noIssue = (en: string, zh: string): WfeError => new WfeError("no-issue", words(en, zh), GIVE_AN_ISSUE);
  const path = `repos/${name}/issues/${number}`;
  const ifNotFound = noIssue(`${name} has no issue #${number}.`, `${name} 没有 issue #${number}。`);
  const issue = await callApi({ host, path, answer: ISSUE, ifNotFound });
  const url = oneLine(issue.html_url, 500);
  if (issue.pull_request)
    throw noIssue(`#${number} of ${name} is a pull request.`, `${name} 的 #${number} 是拉取请求，不是 issue。`);
  if (!url.endsWith(`/${name}/issues/${number}`))
    throw noIssue(`Issue #${number} of ${name} has moved to ${url}`, `${name} 的 issue #${number} 已转移到 ${url}`);
  const target: PullRequestTarget = {
    host,
    issue: number,
    base: { remote: remote.name, repository: name, branch: facts.default_branch },
    head: await headFor(repository, remote, facts),
  };
  const comments = await commentsOf(host, path, issue.comments);
  return { url, target, quote: quoteIssue(context, { ...issue, comments }) };
}
