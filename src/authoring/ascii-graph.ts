// Lays a workflow out from top to bottom, one step a row, with its dependencies as rails at the left.

import type { Step } from "../core/workflow.ts";
import { dependentsIn, inDrawingOrder } from "./drawing-order.ts";
import { KINDS } from "./traits.ts";

export interface AsciiGraphRow {
  rails: string;
  step?: Step;
  /** In a step's row: the rails that go on below it. */
  below?: string;
}

/** A rail, and the steps that it has yet to reach. A `bus` serves many, which hang on its side. */
type GraphColumn = { to: Set<string>; bus: boolean } | undefined;

/** Up to so many branches get a rail each. */
const MAX_BRANCHES = 5;
/** Beyond this, rails are a tangle that nobody can follow. */
const MAX_LANES = 14;

/** By up, down, left and right, as bits. */
const JOINTS = " ╶╴─╷╭╮┬╵╰╯┴│├┤┼";

export const joint = (up: boolean, down: boolean, left: boolean, right: boolean): string =>
  JOINTS.charAt((up ? 8 : 0) + (down ? 4 : 0) + (left ? 2 : 0) + (right ? 1 : 0));

/** One row between two states of the lanes. A level line ties the `joined` ones, and passes behind the others. */
function railsOf(
  above: GraphColumn[],
  below: GraphColumn[],
  joined: number[],
  sign?: { at: number; text: string },
): string {
  const [from, to] = [Math.min(...joined), Math.max(...joined)];
  let rails = "";
  for (let at = 0; at < Math.max(above.length, below.length, to + 1); at++) {
    const [up, down] = [above[at] !== undefined, below[at] !== undefined];
    if (at === sign?.at) rails += sign.text;
    else if (joined.includes(at)) rails += joint(up, down, at > from, at < to);
    else rails += up ? "│" : at > from && at < to ? "─" : " ";
    rails += at >= from && at < to ? "─" : " ";
  }
  return rails.trimEnd();
}

function freeLane(lanes: GraphColumn[], from = 0): number {
  let at = from;
  while (lanes[at]) at++;
  return at;
}

class Layout {
  readonly rows: AsciiGraphRow[] = [];
  lanes: GraphColumn[] = [];

  /** Draws the row that leads from the present lanes to these. */
  #advance(next: GraphColumn[], joined: number[], sign?: { at: number; step: Step }): void {
    const rails = railsOf(this.lanes, next, joined, sign && { at: sign.at, text: KINDS[sign.step.kind].sign });
    this.rows.push({ rails, ...(sign && { step: sign.step, below: railsOf(next, next, []) }) });
    this.lanes = next;
  }

  /** Takes a rail off a bus. Were the bus itself to meet other rails, they would seem to feed all of its steps. */
  #branchOff(bus: number): number {
    const next = [...this.lanes];
    const at = freeLane(next, bus + 1);
    next[at] = { to: new Set(), bus: false };
    this.#advance(next, [bus, at]);
    return at;
  }

  /** Leads the step's rails to one column. Gives that, and the bus that the step hangs on, if it does. */
  #arrive(id: string): { at: number; bus?: number } {
    const feeding = this.lanes.flatMap((lane, at) => (lane?.to.delete(id) ? at : []));
    const [first = 0] = feeding;
    const isSingle = feeding.length === 1;
    if (isSingle && this.lanes[first]?.bus) return { at: freeLane(this.lanes, first + 1), bus: first };
    const incoming = feeding.map((lane) => (this.lanes[lane]?.to.size ? this.#branchOff(lane) : lane));
    const next = this.lanes.map((lane) => (lane?.to.size ? lane : undefined));
    const at = isSingle && next.some(Boolean) ? first : freeLane(next);
    const last = this.rows.at(-1);
    const isUnderStep = last?.step !== undefined && last.rails.charAt(at * 2) === KINDS[last.step.kind].sign;
    if (incoming.length > 0) next[at] = { to: new Set(), bus: false };
    if (incoming.some((lane) => isUnderStep || lane !== at)) this.#advance(next, [...incoming, at]);
    // Without a gap, a step that waits for nothing would seem to follow the one above.
    if (incoming.length === 0 && isUnderStep && last.step?.dependsOn.length) this.#advance(next, []);
    return { at };
  }

  /** `crowded`: its only dependent waits for many, so they share one rail. */
  place(step: Step, dependents: string[], crowded: boolean): void {
    const { at, bus } = this.#arrive(step.id);
    const next = this.lanes.map((lane) => (lane?.to.size ? lane : undefined));
    const joined = bus === undefined ? [at] : [bus, at];
    if (crowded) {
      const shared = next.findIndex(
        (lane, other) => other > at && lane?.to.size === 1 && lane.to.has(dependents[0] ?? ""),
      );
      const side = shared < 0 ? freeLane(next, at + 1) : shared;
      next[side] ??= { to: new Set(dependents), bus: false };
      joined.push(side);
    } else if (dependents.length > 0) next[at] = { to: new Set(dependents), bus: dependents.length > MAX_BRANCHES };
    this.#advance(next, joined, { at, step });
    if (dependents.length < 2 || dependents.length > MAX_BRANCHES) return;
    const forked = next.with(at, undefined);
    const branches = dependents.map((id) => {
      const lane = freeLane(forked, at);
      forked[lane] = { to: new Set([id]), bus: false };
      return lane;
    });
    this.#advance(forked, branches);
  }
}

/** Nothing, where the workflow is too tangled to draw. */
export function asciiGraphRows(steps: Step[]): AsciiGraphRow[] | undefined {
  const dependents = dependentsIn(steps);
  const layout = new Layout();
  for (const step of inDrawingOrder(steps)) {
    const next = dependents.get(step.id) ?? [];
    const crowded = next.length === 1 && new Set(next[0]?.dependsOn).size > MAX_BRANCHES;
    layout.place(
      step,
      next.map(({ id }) => id),
      crowded,
    );
    if (layout.lanes.length > MAX_LANES) return undefined;
  }
  return layout.rows;
}
