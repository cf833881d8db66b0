// The timeline's axis. A night spent waiting for an approval would squeeze all work into a hairline, so long stretches
// in which nothing worked are folded.

export type TimeRange = [from: number, to: number];

const MIN_FOLDED_MS = 30_000;
/** The width of one fold, and of all folds together, as a share of the unfolded width. */
const FOLD_SHARE = 0.12;
const ALL_FOLDS_SHARE = 0.5;
const TICK_SECONDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];

export interface TimeScale {
  /** Where a time lies on the axis, from 0 to 1. */
  positionOf(at: number): number;
  folds: TimeRange[];
  /** The ticks of the axis, in milliseconds since the start. */
  ticks: number[];
}

function gapsIn(work: TimeRange[], [start, end]: TimeRange): TimeRange[] {
  const gaps: TimeRange[] = [];
  let reached = start;
  for (const [from, to] of [...work.toSorted((a, b) => a[0] - b[0]), [end, end] as TimeRange]) {
    if (from > reached) gaps.push([reached, from]);
    reached = Math.max(reached, to);
  }
  return gaps;
}

const lengthOf = (stretches: TimeRange[]): number => stretches.reduce((sum, [from, to]) => sum + to - from, 0);

export function timeScale(work: TimeRange[], whole: TimeRange, maxTicks: number): TimeScale {
  const [start, end] = whole;
  const gaps = gapsIn(work, whole);
  const busy = end - start - lengthOf(gaps);
  const folds = gaps.filter(([from, to]) => to - from > Math.max(MIN_FOLDED_MS, busy / 2));
  const unfolded = Math.max(1, end - start - lengthOf(folds));
  const foldWidth = unfolded * Math.min(FOLD_SHARE, ALL_FOLDS_SHARE / folds.length);
  const width = unfolded + foldWidth * folds.length;
  const positionOf = (at: number): number => {
    let offset = at - start;
    for (const [from, to] of folds) {
      if (at > from) offset -= ((Math.min(at, to) - from) / (to - from)) * (to - from - foldWidth);
    }
    return Math.max(0, Math.min(1, offset / width));
  };

  const minStep = width / maxTicks;
  const step = 1000 * (TICK_SECONDS.find((each) => each * 1000 >= minStep) ?? Math.ceil(minStep / 3_600_000) * 3600);
  // Ticks stop at the first fold, because the time since the start means little after it. The fold has its own label.
  const last = (folds[0]?.[0] ?? end) - start - minStep / 2;
  const ticks = Array.from({ length: Math.max(0, Math.floor(last / step) + 1) }, (_, at) => at * step);
  return { positionOf, folds, ticks };
}
