// Who changed what: gives every change between two checkpoints its author, and says which changes are the run's work.
import { type AttemptSpan, mayHaveRunGit, type RecordedCheckpoint, spansLeadingTo } from "./checkpoints.ts";
import { isWithinLimits, type PatternTest } from "./write-limits.ts";

/** A file's mode and object id, as `100644 8ab6…`; null where there is no such file. */
export type FileModeAndObjectId = string | null;

export interface FileChange {
  path: string;
  before: FileModeAndObjectId;
  after: FileModeAndObjectId;
}

/**
 * - `attempt`: one of the run's attempts made the change.
 * - `correction`: someone else changed a file that the run had changed. It joins the run's work.
 * - `outside`: any other change by someone else.
 * - `unknown`: made after an attempt was killed, by that attempt or by the user. It is never committed, undone or blamed.
 */
export type ChangeAuthor = "attempt" | "correction" | "outside" | "unknown";

export interface AuthoredChange extends FileChange {
  author: ChangeAuthor;
  /** The position of the first checkpoint that has the change. */
  position: number;
  /** The attempts that own the change jointly. Empty for work from before the run had checkpoints. */
  owners: AttemptSpan[];
  /** The attempts of other runs that may have made the change instead. */
  otherRuns: OtherRunSpan[];
}

/** An attempt of another run in the same working tree. */
export type OtherRunSpan = Pick<AttemptSpan, "mayWrite" | "writes" | "startedAt" | "endedAt" | "tools"> & {
  run: string;
};

/** What happened between one checkpoint and the next. */
export interface CheckpointInterval {
  files: FileChange[];
  /** The files that arrived with commits made elsewhere, as by `git pull`. */
  pulled?: ReadonlySet<string>;
  /** Checkpoints are missing here, so all that changed counts as the run's. */
  isUnrecorded?: boolean;
}

export interface AuthorshipInput {
  /** By position, so the baseline comes first. */
  checkpoints: RecordedCheckpoint[];
  /** `intervals[n]` leads from position `n` to `n + 1`. */
  intervals: CheckpointInterval[];
  /** All of them closed. */
  spans: AttemptSpan[];
  otherRuns: OtherRunSpan[];
  /** Whether the `ignore` setting covers a path. */
  isIgnored(path: string): boolean;
  /** Whether git ignored a path when the run began. */
  wasIgnoredByGit(path: string): boolean;
  matches: PatternTest;
  /** The working tree is the run's own, so nobody else works in it. */
  isOwnTree: boolean;
}

/** What an attempt was allowed to change. */
export type WriteAllowance = Pick<AttemptSpan, "mayWrite" | "writes">;

const allows = ({ mayWrite, writes }: WriteAllowance, path: string, matches: PatternTest): boolean =>
  mayWrite && isWithinLimits(writes, path, matches);

type SpanWithTools = Pick<AttemptSpan, "tools">;

const names = (path: string) => (span: SpanWithTools) => span.tools?.edited.includes(path) === true;
const mayWriteAnyFile = ({ tools }: SpanWithTools): boolean => tools?.ranCommand ?? true;

type Authorship = Pick<AuthoredChange, "author" | "owners" | "otherRuns">;

const authorship = (author: ChangeAuthor, owners: AttemptSpan[] = [], otherRuns: OtherRunSpan[] = []): Authorship => ({
  author,
  owners,
  otherRuns,
});

/** The author of one change, from the attempts that were open at the time: the run's own, and other runs'. */
function authorOf(
  input: AuthorshipInput,
  interval: CheckpointInterval & { isAfterEnd: boolean },
  path: string,
  open: AttemptSpan[],
  others: OtherRunSpan[],
): Authorship {
  const merged = open.filter(({ isolated }) => isolated);
  if (merged.length > 0) return authorship("attempt", merged);
  const named = open.filter(names(path));
  if (input.wasIgnoredByGit(path)) return authorship("outside");
  if (named.some(({ engine }) => engine))
    return authorship(
      "attempt",
      named.filter(({ engine }) => engine),
    );
  const able = open.filter((span) => named.includes(span) || (!span.lost && mayWriteAnyFile(span)));
  // A writer that only ran commands beside it is no excuse for a step whose own edit tool named a forbidden file.
  if (named.length > 0)
    return authorship("attempt", named.some((span) => allows(span, path, input.matches)) ? able : named);
  if (input.isIgnored(path) || others.some(names(path))) return authorship("outside");
  if (interval.isUnrecorded) return authorship("attempt");
  if (interval.isAfterEnd && open.length === 0) return authorship("outside");
  if (input.isOwnTree) return authorship("attempt", able.length > 0 ? able : open.filter(({ lost }) => lost));
  if (interval.pulled?.has(path) && !able.some(({ tools }) => tools?.ranGit)) return authorship("outside");
  if (able.length > 0) return authorship("attempt", able, others.filter(mayWriteAnyFile));
  const lost = open.filter((span) => span.lost);
  return lost.length > 0 ? authorship("unknown", lost) : authorship("outside");
}

/** A file that changed after a kill is the run's if a later attempt of the same step changes it too. */
function adoptForSuccessors(changes: AuthoredChange[], spans: AttemptSpan[]): void {
  const unknown = changes.filter(({ author }) => author === "unknown");
  if (unknown.length === 0) return;
  const lastChange = new Map<string, number>();
  for (const { author, owners, path, position } of changes)
    if (author === "attempt") for (const { step } of owners) lastChange.set(`${step}\0${path}`, position);
  for (const change of unknown) {
    const { path, position } = change;
    const isTakenUp = ({ step }: AttemptSpan): boolean =>
      (lastChange.get(`${step}\0${path}`) ?? 0) > position ||
      spans.some((span) => span.step === step && span.from >= position && names(path)(span));
    if (change.owners.some(isTakenUp)) change.author = "attempt";
  }
}

/** An outside change to a file that the run has already changed is the user correcting the run, until the run ends. */
function markCorrections(input: AuthorshipInput, changes: AuthoredChange[]): void {
  const changedByRun = new Set<string>();
  for (const change of changes) {
    const { path, author, position } = change;
    const isLate = input.checkpoints[position - 1]?.final === true;
    if (author === "attempt") changedByRun.add(path);
    else if (changedByRun.has(path) && !isLate && !input.intervals[position - 1]?.pulled?.has(path))
      Object.assign(change, authorship("correction"));
  }
}

const isTakenBack = ({ owners }: AuthoredChange): boolean =>
  owners.length > 0 && owners.every(({ undone, engine }) => undone || engine === "undo");

/** Every change since the baseline with its author, the oldest first. What was undone is left out, and so is the undo. */
export function attributeChanges(input: AuthorshipInput): AuthoredChange[] {
  const { checkpoints, intervals, spans } = input;
  const all = intervals.flatMap((interval, index) => {
    if (interval.files.length === 0) return [];
    const position = index + 1;
    const [since, until] = [checkpoints[index]?.lastSeenAt ?? 0, checkpoints[position]?.at ?? Infinity];
    const others = input.otherRuns.filter(({ startedAt, endedAt = Infinity }) => startedAt < until && endedAt > since);
    const open = spansLeadingTo(spans, position);
    const facts = { ...interval, isAfterEnd: checkpoints[index]?.final === true };
    return interval.files.map((file) => ({ ...file, position, ...authorOf(input, facts, file.path, open, others) }));
  });
  adoptForSuccessors(all, spans);
  const changes = all.filter((change) => change.author === "unknown" || !isTakenBack(change));
  markCorrections(input, changes);
  return changes;
}

/** Whether the change is part of the run's work, which is what diffs, checks and commits see. */
export const isRunsWork = ({ author }: AuthoredChange): boolean => author === "attempt" || author === "correction";

/** The changes that attempts with a matching span made. */
export const changesBy = (changes: AuthoredChange[], matches: (span: AttemptSpan) => boolean): AuthoredChange[] =>
  changes.filter(({ author, owners }) => author === "attempt" && owners.some(matches));

/**
 * Joins the changes of each file that follow on from one another, and drops those that come to nothing. A file appears
 * more than once only if someone else changed it in between.
 */
export function netChanges(changes: FileChange[]): FileChange[] {
  const joined: FileChange[] = [];
  const latest = new Map<string, FileChange>();
  for (const { path, before, after } of changes) {
    const earlier = latest.get(path);
    if (earlier?.after === before) earlier.after = after;
    else latest.set(path, joined[joined.push({ path, before, after }) - 1] as FileChange);
  }
  return joined.filter(({ before, after }) => before !== after);
}

/** The files that these changes leave different, sorted. */
export const pathsOf = (changes: FileChange[]): string[] =>
  [...new Set(netChanges(changes).map(({ path }) => path))].sort();

const isAnswerable = (step: string, owners: AttemptSpan[], withExcused = false): boolean =>
  owners.some((span) => span.step === step && (withExcused || !span.excused) && !span.lost);

/**
 * The files that a step has changed against `allowance` and not put back, over all its tries and loops. A change is its
 * fault only if none of the attempts that may have made it, in any run, was allowed to. Excused changes count only
 * `withExcused`, and putting one of them back is never a fault.
 */
export function forbiddenChanges(
  changes: AuthoredChange[],
  step: string,
  allowance: WriteAllowance,
  matches: PatternTest,
  { withExcused = false } = {},
): string[] {
  const stillChanged = withExcused
    ? undefined
    : new Set(forbiddenChanges(changes, step, allowance, matches, { withExcused: true }));
  const originals = new Map<string, FileModeAndObjectId>();
  for (const { path, before, after, author, owners, otherRuns } of changes) {
    const others = [...owners.filter((span) => span.step !== step || span.engine), ...otherRuns];
    const isFault =
      author === "attempt" &&
      isAnswerable(step, owners, withExcused) &&
      ![allowance, ...others].some((each) => allows(each, path, matches));
    if (isFault && !originals.has(path)) originals.set(path, before);
    else if (!isFault || originals.get(path) === after) originals.delete(path);
  }
  return [...originals.keys()].filter((path) => stillChanged?.has(path) ?? true).sort();
}

/** A commit that HEAD gained while the run went on. */
export interface AuthoredCommit {
  id: string;
  position: number;
  /** The spans that made it. Empty if someone else did. */
  owners: AttemptSpan[];
}

/** The spans that made a commit. `isLocal`: it was created in this repository, and did not arrive by a pull or a merge. */
export function committersOf(spans: AttemptSpan[], position: number, id: string, isLocal: boolean): AttemptSpan[] {
  const engine = spans.filter(({ commits }) => commits?.includes(id));
  return engine.length > 0 || !isLocal ? engine : spansLeadingTo(spans, position).filter(mayHaveRunGit);
}

/** The commits that a `read` step made, with no step beside it that was allowed to. */
export const forbiddenCommits = (commits: AuthoredCommit[], step: string): AuthoredCommit[] =>
  commits.filter(({ owners }) => isAnswerable(step, owners) && !owners.some(({ mayWrite }) => mayWrite));
