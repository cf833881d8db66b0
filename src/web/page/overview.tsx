// The graph, the timeline and the chosen step. Until the user chooses one, the view follows the run.
import type { VNode } from "preact";
import { actionWords } from "../../messages/events.ts";
import type { GraphStep } from "../shapes.ts";
import { address, link, replace } from "./address.ts";
import { clock, cost, count, span } from "./format.ts";
import { Graph } from "./graph.tsx";
import { useKeys, useNow } from "./hooks.ts";
import { Card } from "./parts.tsx";
import { say, t } from "./preferences.ts";
import { costOf, type RunIndex, timeOf } from "./run-index.ts";
import { performer, StateIcon, stateName } from "./states.tsx";
import { StepPanel } from "./step-panel.tsx";
import { Timeline } from "./timeline.tsx";

const MAX_SETBACKS = 5;

function Setbacks({ course: { run } }: { course: RunIndex }): VNode | null {
  const all = run.attempts.filter(({ state }) => ["rejected", "failed", "crashed", "unavailable"].includes(state));
  if (all.length === 0) return null;
  return (
    <Card title={t("Rejections and failures", "驳回与失败")} aside={<span class="count">{count(all.length)}</span>}>
      <ul class="rows">
        {all
          .slice(-MAX_SETBACKS)
          .reverse()
          .map(({ serial, step, state, action, gist, endedAt = 0 }) => (
            <li key={serial}>
              <a class="entry" href={link("runs", run.name, { step, attempt: serial })}>
                <StateIcon state={state} silent />
                <span>
                  <strong>{step}</strong>{" "}
                  <span class="muted">
                    · {stateName(state)}
                    {action && ` · ${say(actionWords(action, endedAt))}`}
                  </span>
                </span>
                <span class="muted">{clock(endedAt)}</span>
                {gist && <span class="gist">{gist}</span>}
              </a>
            </li>
          ))}
      </ul>
    </Card>
  );
}

function captionOf(course: RunIndex, step: GraphStep, now: number): string {
  const children = course.children.get(step.id);
  const attempts = course.attemptsAt(step.id);
  const done = children?.filter(({ state }) => state === "completed" || state === "skipped");
  const spent = costOf([...attempts, ...course.attemptsWithin(step.id)]);
  return [
    performer(step),
    children && `${done?.length}/${children.length}`,
    attempts.length > 0 && span(timeOf(attempts, now)),
    spent && cost(spent),
  ]
    .filter(Boolean)
    .join(" · ");
}

export function Overview({ course }: { course: RunIndex }): VNode {
  const { run } = course;
  const { query } = address.get();
  const now = useNow(course.isMoving ? 1000 : undefined);
  const step = course.steps.get(query.step ?? "") ?? course.foremost;
  const attempts = course.attemptsAt(step.id);
  const attempt = attempts.find(({ serial }) => String(serial) === query.attempt) ?? attempts.at(-1);
  const move = (by: number) => (): void => {
    const next = run.steps[run.steps.indexOf(step) + by];
    if (next) replace(link("runs", run.name, { step: next.id, part: query.part }));
  };
  useKeys({ j: move(1), k: move(-1) });
  return (
    <>
      <Graph
        steps={run.steps}
        chosen={step.id}
        opened={!query.closed}
        linkTo={(id, closed) => link("runs", run.name, { step: id, closed })}
        captionOf={(each) => captionOf(course, each, now)}
        attemptsOf={(id) => course.attemptsAt(id).length}
      />
      <div class="columns">
        <div class="stack">
          <Timeline course={course} chosen={step.id} serial={attempt?.serial} now={now} />
          <Setbacks course={course} />
        </div>
        <StepPanel course={course} step={step} attempt={attempt} now={now} />
      </div>
    </>
  );
}
