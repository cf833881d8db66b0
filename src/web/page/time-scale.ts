// The timeline's axis. A night spent waiting for an approval would squeeze all work into a hairline, so long stretches
// in which nothing worked are folded.

export type Stretch = [from: number, to: number];

const SHORTEST_FOLDED_MS = 30_000;
/** The width of a fold, and of all folds together, against that of the work. */
const FOLD_SHARE = 0.12;
const ALL_FOLDS_SHARE = 0.5;
const TICK_SECONDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];

export interface TimeScale {
  /** From 0 to 1. */
  place(at: number): number;
  folds: Stretch[];
  /** Round times since the start. */
  ticks: number[];
}

function gapsIn(work: Stretch[], [start, end]: Stretch): Stretch[] {
  const gaps: Stretch[] = [];
  let reached = start;
  for (const [from, to] of [...work.toSorted((a, b) => a[0] - b[0]), [end, end] as Stretch]) {
    if (from > reached) gaps.push([reached, from]);
    reached = Math.max(reached, to);
  }
  return gaps;
}

const lengthOf = (stretches: Stretch[]): number => stretches.reduce((sum, [from, to]) => sum + to - from, 0);

export function timeScale(work: Stretch[], whole: Stretch, mostTicks: number): TimeScale {
  const [start, end] = whole;
  const gaps = gapsIn(work, whole);
  const busy = end - start - lengthOf(gaps);
  const folds = gaps.filter(([from, to]) => to - from > Math.max(SHORTEST_FOLDED_MS, busy / 2));
  const open = Math.max(1, end - start - lengthOf(folds));
  const foldWidth = open * Math.min(FOLD_SHARE, ALL_FOLDS_SHARE / folds.length);
  const width = open + foldWidth * folds.length;
  const place = (at: number): number => {
    let offset = at - start;
    for (const [from, to] of folds) {
      if (at > from) offset -= ((Math.min(at, to) - from) / (to - from)) * (to - from - foldWidth);
    }
    return Math.max(0, Math.min(1, offset / width));
  };

  const least = width / mostTicks;
  const step = 1000 * (TICK_SECONDS.find((each) => each * 1000 >= least) ?? Math.ceil(least / 3_600_000) * 3600);
  // After a fold, the time since the start is no round number that helps: the fold's own label takes over.
  const last = (folds[0]?.[0] ?? end) - start - least / 2;
  const ticks = Array.from({ length: Math.max(0, Math.floor(last / step) + 1) }, (_, at) => at * step);
  return { place, folds, ticks };
}
