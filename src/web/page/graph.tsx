// The steps of one workflow with their arrows. A nested workflow opens in its place; a `for_each` stays one box.
import type { VNode } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import type { GraphStep } from "../api-types.ts";
import { count, px } from "./format.ts";
import { draw, type GraphLayout, nearestSteps } from "./graph-layout.ts";
import { Icon } from "./icons.tsx";
import { useWidth } from "./preact-hooks.ts";
import { language, t } from "./preferences.ts";
import { StateIcon, stateName, toneOf } from "./state-icons-and-badges.tsx";
import { shortName } from "./step-and-attempt-lookups.ts";

/** Many steps at a glance, one square each. Keyboard users reach the steps through the legend and the list of steps. */
function StepMap({ steps, chosen, linkTo }: Pick<GraphProps, "steps" | "chosen" | "linkTo">): VNode {
  return useMemo(
    () => (
      <div class="map">
        <div class={steps.length > 100 ? "squares small" : "squares"} aria-hidden="true">
          {steps.map(({ id, state = "pending" }) => (
            // biome-ignore lint/a11y/useAnchorContent: the squares are hidden from screen readers
            <a
              key={id}
              class={`${toneOf(state)} is-${state}${id === chosen ? " chosen" : ""}`}
              href={linkTo(id)}
              title={id}
              tabIndex={-1}
            />
          ))}
        </div>
        <p class="legend row wrap">
          {[...Map.groupBy(steps, (step) => step.state)].map(
            ([state, group]) =>
              state && (
                <a key={state} class="row" href={linkTo((group[0] as GraphStep).id)}>
                  <StateIcon state={state} silent />
                  {stateName(state)} {count(group.length)}
                </a>
              ),
          )}
        </p>
      </div>
    ),
    [steps, chosen, language.get()],
  );
}

/** A graph of more steps is unreadable and slow to lay out. A grid of squares then shows all steps, and the graph only a few. */
const MAX_DRAWN = 60;
const MAX_ARROWS = 300;
const DRAWN_OF_MANY = 5;
const MIN_SCALE = 0.72;
const MIN_HORIZONTAL_WIDTH = 560;

/** What stands in a box's corner. */
export interface BoxCount {
  text: string;
  title?: string;
}

interface GraphProps {
  steps: (GraphStep & { discarded?: true })[];
  chosen?: string;
  /** If the chosen step is a workflow, draw that workflow's own steps. */
  opened: boolean;
  /** The link that chooses a step. With `closed`, a workflow step is drawn as one box among its neighbours. */
  linkTo(id: string, closed?: 1): string;
  captionOf(step: GraphStep): string;
  countOf?(id: string): BoxCount | undefined;
}

/** `frame` is the workflow step whose steps are drawn. `highlighted` is the drawn step that is, or holds, the chosen step. */
function framing({ steps, chosen, opened }: GraphProps): { frame?: GraphStep; highlighted?: GraphStep } {
  const find = (id: string | undefined): GraphStep | undefined => steps.find((step) => step.id === id);
  const step = find(chosen);
  const parent = find(step?.parent);
  // A template's `for_each` has no instances: its children are the steps of the workflow that it repeats.
  const holdsSteps = (holder: GraphStep): boolean => holder.kind === "workflow" || !holder.state;
  if (step && opened && holdsSteps(step) && steps.some((each) => each.parent === step.id)) return { frame: step };
  return parent && !holdsSteps(parent)
    ? { frame: find(parent.parent), highlighted: parent }
    : { frame: parent, highlighted: step };
}

function Arrows({ drawing, steps }: { drawing: GraphLayout; steps: GraphStep[] }): VNode {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const look = (from: string): string => (byId.get(from)?.goto?.loops ? "taken" : "unused");
  return (
    <>
      <svg class="arrows" width={drawing.width} height={drawing.height} aria-hidden="true">
        {["edge", "taken", "unused"].map((name) => (
          <marker
            key={name}
            id={`head-${name}`}
            viewBox="0 0 8 8"
            refX="7"
            refY="4"
            markerWidth="5"
            markerHeight="5"
            orient="auto"
          >
            <path class={`head ${name}`} d="M0 0 8 4 0 8Z" />
          </marker>
        ))}
        {drawing.edges.map(({ path }) => (
          <path key={path} class="edge" d={path} marker-end="url(#head-edge)" />
        ))}
        {drawing.gotos
          .toSorted((a, b) => look(b.from).localeCompare(look(a.from)))
          .map(({ from, path }) => (
            <path key={from} class={`goto ${look(from)}`} d={path} marker-end={`url(#head-${look(from)})`} />
          ))}
      </svg>
      {drawing.gotos.map(({ from, label }) => {
        const { state, goto } = byId.get(from) as GraphStep;
        const { target, loops, maxLoops } = goto as NonNullable<typeof goto>;
        const about = t(
          `${from} can send the work back to ${target}; loops: ${state ? `${loops} of ` : "at most "}${maxLoops}`,
          `${from} 可将工作退回 ${target}；${state ? `已返工 ${loops} 轮，` : ""}最多 ${maxLoops} 轮`,
        );
        return (
          <span
            key={from}
            class={`loop ${look(from)}`}
            role="img"
            aria-label={about}
            title={about}
            style={{ left: px(label.x), top: px(label.y) }}
          >
            <Icon name="back" />
            {state ? `${loops}/${maxLoops}` : `≤ ${maxLoops}`}
          </span>
        );
      })}
    </>
  );
}

function Canvas({ steps, chosen, linkTo, captionOf, countOf }: GraphProps): VNode {
  const [view, viewWidth] = useWidth();
  const downward = viewWidth > 0 && viewWidth < MIN_HORIZONTAL_WIDTH;
  const shape = JSON.stringify(steps.map(({ id, dependsOn, goto }) => [id, dependsOn, goto?.target]));
  const drawing = useMemo(() => draw(steps, downward), [shape, downward]);
  const scale = Math.max(MIN_SCALE, Math.min(1, viewWidth / drawing.width));
  useLayoutEffect(() => {
    const [box, element] = [drawing.boxes.get(chosen ?? ""), view.current];
    if (!box || !element) return;
    const [x, y] = [(box.x + drawing.box.width / 2) * scale, (box.y + drawing.box.height / 2) * scale];
    element.scrollTo(x - element.clientWidth / 2, y - element.clientHeight / 2);
  }, [chosen, drawing, scale]);
  const size = { width: px(Math.floor(drawing.width * scale)), height: px(drawing.height * scale) };
  return (
    <div class={downward ? "graph downward" : "graph"} ref={view}>
      <div class="graph-canvas" style={size}>
        <div style={{ transform: `scale(${scale})` }}>
          <Arrows drawing={drawing} steps={steps} />
          {steps.map((step) => {
            const { id, state, kind } = step;
            const { x = 0, y = 0 } = drawing.boxes.get(id) ?? {};
            const corner = countOf?.(id);
            return (
              <a
                key={id}
                class={`box box-${kind} ${state ? `${toneOf(state)} is-${state}` : ""}`}
                href={linkTo(id)}
                title={id}
                aria-current={id === chosen ? "true" : undefined}
                style={{ left: px(x), top: px(y), width: px(drawing.box.width), height: px(drawing.box.height) }}
              >
                {state ? <StateIcon state={state} /> : <Icon name={kind} />}
                <strong>{shortName(step)}</strong>
                {corner && (
                  <span class="count" title={corner.title}>
                    {corner.text}
                  </span>
                )}
                <small>{captionOf(step)}</small>
              </a>
            );
          })}
        </div>
      </div>
    </div>
  );
}

export function Graph(props: GraphProps): VNode {
  const { steps, chosen, opened, linkTo } = props;
  const { frame, highlighted, group, shown, mapped } = useMemo(() => {
    const { frame, highlighted } = framing(props);
    const within = (parent: string | undefined) => steps.filter((step) => step.parent === parent && !step.discarded);
    const group = within(frame?.id);
    const isMany = group.length > MAX_DRAWN || group.flatMap((step) => step.dependsOn).length > MAX_ARROWS;
    const instances = highlighted?.kind === "each" && highlighted.state ? within(highlighted.id) : [];
    const shown = isMany ? nearestSteps(group, highlighted?.id ?? "", DRAWN_OF_MANY) : group;
    return { frame, highlighted, group, shown, mapped: instances.length > 0 ? instances : isMany ? group : [] };
  }, [steps, chosen, opened]);
  return (
    <section class="card" aria-label={t("Graph", "流程图")}>
      {(frame || shown.length < group.length) && (
        <p class="crumbs graph-note row wrap">
          {frame && (
            <>
              <a href={linkTo(frame.id, 1)}>{t("Up one level", "返回上一层")}</a>
              <Icon name="chevron" />
              <strong>{frame.id}</strong>
            </>
          )}
          {shown.length < group.length &&
            t(
              `${shown.length} of ${count(group.length)} steps. Choose a square to see the steps around it.`,
              `共 ${count(group.length)} 个步骤，图中显示 ${shown.length} 个。点击方格可查看它附近的步骤。`,
            )}
        </p>
      )}
      <Canvas {...props} steps={shown} chosen={highlighted?.id} />
      {mapped.length > 0 && <StepMap steps={mapped} chosen={chosen} linkTo={linkTo} />}
    </section>
  );
}
