// The `activity` filter: one day's runs, and that day's commits in every repository that a run has worked in.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { JsonValue } from "../core/workflow.ts";
import { writeAtomically } from "../files/write.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { localTime } from "../messages/time.ts";
import { systemCode } from "../messages/wfe-error.ts";
import { mask, secretsIn } from "../secrets/mask.ts";
import { allRuns, type RunSummary } from "../store/listing.ts";
import { runName } from "../store/paths.ts";
import type { RunContext } from "../store/run-context.ts";
import { findRepository, type GitRepositoryPaths } from "../workspace/find-repository.ts";
import { tryGit } from "../workspace/git.ts";

/** Only a day's latest runs and commits are listed, which keeps a brief readable. */
const MAX_RUNS = 50;
const MAX_COMMITS = 100;
/** How many commits are searched. Git's `--since` is no use: it stops at the first commit dated out of order. */
const MAX_SEARCHED = 5000;

const shown = (text: string): string => oneLine(mask(text, secretsIn(process.env)), 200);

const omitted = (all: unknown[], max: number): { omitted?: number } =>
  all.length > max ? { omitted: all.length - max } : {};

/** `YYYY-MM-DD` for a text that starts with a year, a month and a day. */
function dayOf(date: string): string | undefined {
  const parts = /^\s*(\d{4})\D(\d\d?)\D(\d\d?)(?!\d)/.exec(date)?.slice(1);
  const day = parts?.map((part) => part.padStart(2, "0")).join("-");
  return day && new Date(day).toJSON()?.startsWith(day) ? day : undefined;
}

/** Returns undefined for a folder that is gone or cannot be read. */
function repositoryOf(folder: string): GitRepositoryPaths | undefined {
  try {
    return findRepository(folder);
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}

/** The roots of the folders' repositories. A repository with several working trees is listed once. */
function repositoriesOf(folders: (string | null | undefined)[]): string[] {
  const roots = new Map<string, string>();
  for (const folder of new Set(folders)) {
    const repository = folder ? repositoryOf(folder) : undefined;
    if (repository && !roots.has(repository.objects)) roots.set(repository.objects, repository.root);
  }
  return [...roots.values()];
}

/** The day's commits on all local branches, oldest first, in local time. Empty if git cannot read the repository. */
async function commitsOn(day: string, root: string): Promise<string[]> {
  const end = Date.parse(`${day}T23:59:59`) / 1000;
  const format = ["--no-show-signature", "--encoding=UTF-8", "--format=%ct %h %an: %s"];
  const range = [`--min-age=${end}`, `--max-count=${MAX_SEARCHED}`, "--ignore-missing", "--branches", "HEAD", "--"];
  const { stdout } = await tryGit({ root }, ["log", "--reverse", ...format, ...range]);
  return [...stdout.toString().matchAll(/^(\d+) (.*)$/gm)].flatMap(([, seconds, rest = ""]) => {
    const time = localTime(Number(seconds) * 1000);
    return time.startsWith(day) ? `${time.slice(11, 16)} ${shown(rest)}` : [];
  });
}

const runEntry = ({ path, template, status, created_at, started_in, inputs }: RunSummary): JsonValue => ({
  name: runName(path),
  template,
  status,
  started: created_at.slice(0, 16).replace("T", " "),
  started_in,
  inputs: Object.fromEntries(Object.entries(inputs).flatMap(([name, value]) => (value ? [[name, shown(value)]] : []))),
});

async function gather({ path, run, warn }: RunContext, day: string): Promise<JsonValue> {
  const others = allRuns(run.home, warn).filter((each) => runName(each.path) !== runName(path));
  const runs = others.filter((each) => [each.created_at, each.updated_at].some((time) => time.startsWith(day)));
  const folders = [run.startedIn, ...others.flatMap((each) => [each.started_in, each.cwd]), run.cwd];
  const repositories: JsonValue[] = [];
  for (const root of repositoriesOf(folders)) {
    const commits = await commitsOn(day, root);
    if (commits.length > 0)
      repositories.push({ path: root, commits: commits.slice(-MAX_COMMITS), ...omitted(commits, MAX_COMMITS) });
  }
  return { runs: runs.slice(-MAX_RUNS).map(runEntry), ...omitted(runs, MAX_RUNS), repositories };
}

/** The first result for a day is saved in `run.dir`, so that every step sees the same, on any machine. */
export async function activityOn(date: string, context: RunContext, scratch: string): Promise<JsonValue> {
  const day = dayOf(date);
  if (!day) {
    const typed = oneLine(date, 60);
    const warning = words(
      `"${typed}" is not a date, so it has no activity. Write it as YYYY-MM-DD.`,
      `「${typed}」不是日期，因此查不到当天的活动。请写成 YYYY-MM-DD。`,
    );
    if (typed) context.warn(warning);
    return null;
  }
  const file = join(scratch, `activity-${day}.json`);
  if (!existsSync(file)) writeAtomically(file, JSON.stringify(await gather(context, day)));
  return JSON.parse(readFileSync(file, "utf8"));
}
