import { expect, test } from "vitest";
import { obstacleOf } from "../../src/core/queue.ts";

const HOUR = 3_600_000;
const START = { branch: "main", head: "abc" };

const waiting = (id, queuedAt, { queue, ...rest } = {}) => ({
  id,
  isRunning: true,
  isDriven: true,
  isAtWork: false,
  queue: { queuedAt, start: START, ...queue },
  ...rest,
});
const begun = (id, queuedAt, turnAt, rest) => waiting(id, queuedAt, { ...rest, queue: { start: undefined, turnAt } });
const working = (id, tree) => waiting(id, 0, { tree, isAtWork: true, queue: { start: undefined, hasTurn: true } });

/** What each run waits for, as its own process would find. */
const verdicts = (runs, maxRuns, at = 0) =>
  runs
    .filter(({ isRunning, isDriven, queue }) => isRunning && isDriven && !queue.hasTurn)
    .map((run) => {
      const others = runs.filter((other) => other !== run);
      return `${run.id} ${obstacleOf(run, others, { maxRuns, at, inFiles: run.queue.waitsFor })?.kind ?? "starts"}`;
    });

test("a run that cannot start lets those of other trees pass, and keeps no slot from them", () => {
  const held = waiting("held", 2, { tree: "/b", queue: { waitsFor: { kind: "uncommitted" } } });
  const dead = waiting("dead", 4, { tree: "/c", isDriven: false });
  const runs = [working("a", "/a"), waiting("a2", 1, { tree: "/a" }), held, waiting("b2", 3, { tree: "/b" }), dead];
  runs.push(waiting("c2", 5, { tree: "/c" }), waiting("own", 6), waiting("last", 7));
  expect(verdicts(runs, 2)).toEqual(["a2 tree", "held uncommitted", "b2 tree", "c2 idle", "own starts", "last slot"]);
});

test("in one tree, the run that worked there last goes on first", () => {
  const runs = [
    waiting("new", 0, { tree: "/a" }),
    begun("old", 1, 10, { tree: "/a" }),
    begun("last", 2, 20, { tree: "/a" }),
  ];
  expect(verdicts(runs, 3)).toEqual(["new tree", "old tree", "last starts"]);
});

test("a limit that nobody waits out ends for runs with --wait and for later ones, and never holds a resumed run", () => {
  const limited = begun("limited", 0, 1, { isRunning: false, isDriven: false, outage: { since: 5, resetAt: HOUR } });
  const runs = [limited, waiting("plain", 1), waiting("patient", 2, { queue: { wait: true } }), begun("resumed", 3, 4)];
  expect(verdicts(runs, 9, HOUR - 1)).toEqual(["plain limit", "patient limit", "resumed starts"]);
  runs.push(waiting("later", 2 * HOUR));
  expect(verdicts(runs, 9, 2 * HOUR)).toEqual(["plain limit", "patient starts", "resumed starts", "later starts"]);
});
