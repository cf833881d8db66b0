// One figure over time, as bars. The page has the same numbers in a table, for those who cannot see or point at a bar.
import type { VNode } from "preact";
import { FIGURE_WORDS } from "../../messages/stats.ts";
import type { RunStats } from "../../views/stats.ts";
import { useWidth } from "./preact-hooks.ts";
import { say, t } from "./preferences.ts";
import { amountOf, amountText, figureText, periodName, periodTick, type StatsFigure } from "./stats-figures.ts";

const HEIGHT = 240;
const MARGIN = { top: 20, right: 8, bottom: 26, left: 58 };
const PLOT_HEIGHT = HEIGHT - MARGIN.top - MARGIN.bottom;
const MAX_BAR_WIDTH = 44;
const MIN_BAR_HEIGHT = 2;
const TICK_WIDTH = 76;
const MAX_GRID_STEPS = 4;

/** A bar of runs is stacked in this order, from the bottom. */
const ENDS: StatsFigure[] = ["completed", "failed", "cancelled", "unfinished"];

/** The values of the grid's lines: round numbers from 0 to at least `most`. */
function gridOf(most: number, figure: StatsFigure): number[] {
  const timeUnit = [3_600_000, 60_000].find((each) => most >= 2 * each) ?? 1000;
  const unit = figure === "time" ? timeUnit : figure === "cost" ? 0.01 : 1;
  const rough = Math.max(1, most / unit / MAX_GRID_STEPS);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = unit * power * ([1, 2, 5].find((each) => each * power >= rough) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, at) => at * step);
}

interface BarProps {
  period: RunStats["periods"][number];
  name: string;
  figure: StatsFigure;
  /** The left edge and the width of the period's column. */
  x: number;
  width: number;
  /** Pixels for each unit of the figure. */
  scale: number;
}

function Bar({ period, name, figure, x, width, scale }: BarProps): VNode {
  const parts = (figure === "runs" ? ENDS : [figure]).filter((part) => amountOf(period, part) > 0);
  const told = [...new Set([figure, ...parts])].map((part) => `${say(FIGURE_WORDS[part])} ${figureText(period, part)}`);
  const barWidth = Math.min(MAX_BAR_WIDTH, width * 0.72);
  let y = MARGIN.top + PLOT_HEIGHT;
  const shapes = parts.map((part) => {
    const height = Math.max(MIN_BAR_HEIGHT, amountOf(period, part) * scale);
    y -= height;
    return (
      <rect key={part} class={`part part-${part}`} x={x + (width - barWidth) / 2} {...{ y, height }} width={barWidth} />
    );
  });
  return (
    <g class="period">
      <title>{[name, ...told].join("\n")}</title>
      <rect class="column" x={x} y={0} width={width} height={MARGIN.top + PLOT_HEIGHT} />
      {shapes}
      {figure === "cost" && period.unpriced_attempts > 0 && (
        <text class="unknown" x={x + width / 2} y={y - 5} text-anchor="middle">
          {period.cost_usd === null ? "?" : "≥"}
        </text>
      )}
    </g>
  );
}

function Legend(): VNode {
  return (
    <ul class="legend row wrap">
      {ENDS.map((end) => (
        <li key={end} class="row">
          <svg width="12" height="12" aria-hidden="true">
            <rect class={`part part-${end}`} width="12" height="12" />
          </svg>
          {say(FIGURE_WORDS[end])}
        </li>
      ))}
    </ul>
  );
}

export function StatsChart({ stats, figure }: { stats: RunStats; figure: StatsFigure }): VNode {
  const [frame, width] = useWidth();
  const { periods, period: unit } = stats;
  const grid = gridOf(Math.max(0, ...periods.map((period) => amountOf(period, figure))), figure);
  const scale = PLOT_HEIGHT / (grid.at(-1) ?? 1);
  const column = Math.max(1, width - MARGIN.left - MARGIN.right) / periods.length;
  const tickEvery = Math.ceil(TICK_WIDTH / column);
  const [name, total] = [say(FIGURE_WORDS[figure]), figureText(stats, figure)];
  const label = t(
    `${name} over time, ${total} in all. The table below has the numbers.`,
    `${name}随时间的变化，合计 ${total}。具体数字见下方表格。`,
  );
  return (
    <div class="chart">
      <div ref={frame}>
        <svg role="img" aria-label={label} width="100%" height={HEIGHT}>
          {/* Stripes tell failed from completed without colour. */}
          <pattern id="stripes" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
            <rect class="tone-bad" width="3.8" height="5" />
          </pattern>
          {grid.map((amount) => (
            <g key={amount} transform={`translate(0 ${MARGIN.top + PLOT_HEIGHT - amount * scale})`}>
              <line x1={MARGIN.left} x2="100%" />
              <text x={MARGIN.left - 8} y={4} text-anchor="end">
                {amountText(amount, figure).replace(/\.00$/, "")}
              </text>
            </g>
          ))}
          {periods.map((period, at) => {
            const x = MARGIN.left + at * column;
            const middle = x + column / 2;
            return (
              <g key={at}>
                <Bar {...{ period, figure, x, scale }} name={periodName(period.start, unit)} width={column} />
                {at % tickEvery === 0 && middle + TICK_WIDTH / 3 <= width && (
                  <text x={middle} y={HEIGHT - 8} text-anchor="middle">
                    {periodTick(period.start, unit)}
                  </text>
                )}
              </g>
            );
          })}
        </svg>
      </div>
      {figure === "runs" && <Legend />}
    </div>
  );
}
