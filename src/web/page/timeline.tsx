// One row for each step, one bar for each attempt. Only the rows in view are on the page.
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { AttemptRow, RunStep } from "../shapes.ts";
import { link } from "./address.ts";
import { cost, counted, percent, px, span } from "./format.ts";
import { useWidth } from "./hooks.ts";
import { Card } from "./parts.tsx";
import { t } from "./preferences.ts";
import { costOf, type RunIndex, shortName, timeOf } from "./run-index.ts";
import { StateIcon, stateName, toneOf } from "./states.tsx";
import { type Stretch, type TimeScale, timeScale } from "./time-scale.ts";

const ROW = 34;
const ROWS_IN_VIEW = 13;
const ROWS_BEYOND = 10;

interface TimelineProps {
  course: RunIndex;
  chosen: string;
  serial: number | undefined;
  now: number;
}

function tickLabel(ms: number): string {
  const [hours, minutes, seconds] = [Math.floor(ms / 3_600_000), Math.floor(ms / 60_000) % 60, (ms % 60_000) / 1000];
  return `${hours ? `${hours}h` : ""}${minutes ? `${minutes}m` : ""}${seconds ? `${seconds}s` : ""}` || "0";
}

const extent = (attempts: AttemptRow[], now: number): Stretch => [
  attempts.reduce((first, { startedAt }) => Math.min(first, startedAt), now),
  attempts.reduce((last, { endedAt = now }) => Math.max(last, endedAt), 0),
];

const stretchStyle = ({ place }: TimeScale, [from, to]: Stretch): { left: string; width: string } => ({
  left: percent(place(from)),
  width: percent(place(to) - place(from)),
});

function Row({ course, chosen, serial, now, step, scale }: TimelineProps & { step: RunStep; scale: TimeScale }): VNode {
  const attempts = course.attemptsAt(step.id);
  const to = (attempt?: number): string => link("runs", course.run.name, { step: step.id, attempt });
  let depth = 0;
  for (let at = step.parent; at !== undefined; at = course.steps.get(at)?.parent) depth += 1;
  const within = course.attemptsWithin(step.id);
  const [from, until] = extent(within, now);
  const spent = costOf([...attempts, ...within]);
  const time = within.length > 0 ? until - from : timeOf(attempts, now);
  return (
    <li class={step.id === chosen ? "lane chosen" : "lane"} style={{ height: px(ROW) }}>
      <a
        class="lane-name"
        href={to()}
        title={step.id}
        aria-current={step.id === chosen ? "true" : undefined}
        style={{ paddingLeft: px(16 + 12 * depth) }}
      >
        <StateIcon state={step.state} />
        <span>{shortName(step)}</span>
      </a>
      <span class="track">
        {within.length > 0 && <span class={`reach ${toneOf(step.state)}`} style={stretchStyle(scale, [from, until])} />}
        {attempts.map(({ serial: own, state, startedAt, endedAt = now }, at) => {
          const about = `${step.id} #${at + 1} · ${stateName(state)} · ${span(endedAt - startedAt)}`;
          return (
            // biome-ignore lint/a11y/useAnchorContent: its label is its content
            <a
              key={own}
              class={`bar ${toneOf(state)} is-${state}${own === serial ? " chosen" : ""}`}
              href={to(own)}
              title={about}
              aria-label={about}
              tabIndex={-1}
              style={stretchStyle(scale, [startedAt, endedAt])}
            />
          );
        })}
      </span>
      <span class="lane-figure">{attempts.length + within.length > 0 && span(time)}</span>
      <span class="lane-figure lane-cost">{spent !== undefined && cost(spent)}</span>
    </li>
  );
}

export function Timeline(props: TimelineProps): VNode {
  const { course, chosen, now } = props;
  const { steps, attempts, createdAt } = course.run;
  const [list, width] = useWidth();
  const [top, setTop] = useState(0);
  const start = attempts[0]?.startedAt ?? createdAt;
  const scale = useMemo(() => {
    const stretch = ({ startedAt, endedAt = now }: AttemptRow): Stretch => [startedAt, endedAt];
    const work = attempts.filter(({ step }) => course.steps.get(step)?.kind !== "approval").map(stretch);
    const end = Math.max(start, extent(attempts, now)[1]);
    return timeScale(work, [start, end], width < 560 ? 3 : 6);
  }, [attempts, now, width]);

  const place = steps.findIndex(({ id }) => id === chosen) * ROW;
  useLayoutEffect(() => {
    const element = list.current;
    if (!element || (place >= element.scrollTop && place + ROW <= element.scrollTop + element.clientHeight)) return;
    element.scrollTop = place - element.clientHeight / 2;
    setTop(element.scrollTop);
  }, [place]);

  const first = Math.max(0, Math.floor(top / ROW) - ROWS_BEYOND);
  const folds = scale.folds.map(([from, to]) => ({
    waited: span(to - from),
    style: stretchStyle(scale, [from, to]),
  }));
  const ticks = attempts.length > 0 ? scale.ticks.map((ms) => ({ ms, left: percent(scale.place(start + ms)) })) : [];
  return (
    <Card
      title={t("Timeline", "时间线")}
      aside={<span class="muted">{counted(attempts.length, "attempt", "次尝试")}</span>}
    >
      <div class="lane axis" style={{ width: px(width) }} aria-hidden="true">
        <span class="lane-name">{t("Step", "步骤")}</span>
        <span class="track">
          {ticks.map(({ ms, left }) => (
            <span key={ms} class="tick" style={{ left }}>
              {tickLabel(ms)}
            </span>
          ))}
          {folds.slice(0, 4).map(({ waited, style }) => (
            <span
              key={style.left}
              class="fold-label"
              style={style}
              title={t("Nothing worked meanwhile", "这段时间没有步骤在执行")}
            >
              {waited}
            </span>
          ))}
        </span>
        <span class="lane-figure">{t("Time", "耗时")}</span>
        <span class="lane-figure lane-cost">{t("Cost", "费用")}</span>
      </div>
      <div
        class="lanes"
        ref={list}
        style={{ maxHeight: px(ROW * (ROWS_IN_VIEW + 0.5)) }}
        onScroll={({ currentTarget }) => setTop(currentTarget.scrollTop)}
      >
        <div style={{ height: px(steps.length * ROW) }}>
          <div class="lane grid" aria-hidden="true">
            <span />
            <span class="track">
              {ticks.map(({ ms, left }) => (
                <span key={ms} class="rule" style={{ left }} />
              ))}
              {folds.map(({ style }) => (
                <span key={style.left} class="fold" style={style} />
              ))}
            </span>
          </div>
          <ul style={{ top: px(first * ROW) }}>
            {steps.slice(first, first + ROWS_IN_VIEW + 2 * ROWS_BEYOND).map((step) => (
              <Row key={step.id} {...props} step={step} scale={scale} />
            ))}
          </ul>
        </div>
      </div>
    </Card>
  );
}
