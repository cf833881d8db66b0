// Lays a workflow out as `git log --graph` does: one step a row, with the dependencies as lines at the left.
import { dependentsOf } from "../core/dependency-graph.ts";
import type { Step } from "../core/workflow.ts";
import { STEP_KINDS } from "./step-labels.ts";

/** Sorts the steps so that each follows its dependencies. It goes depth first, so that few lines are open at once. */
export function inDrawingOrder(steps: Step[]): Step[] {
  const dependents = dependentsOf(steps);
  const waiting = new Map(steps.map((step) => [step, new Set(step.dependsOn)]));
  const ready = steps.filter((step) => step.dependsOn.length === 0).reverse();
  const order: Step[] = [];
  for (let step = ready.pop(); step; step = ready.pop()) {
    order.push(step);
    for (const next of dependents.get(step.id)?.toReversed() ?? []) {
      waiting.get(next)?.delete(step.id);
      if (waiting.get(next)?.size === 0) ready.push(next);
    }
  }
  return order;
}

export interface AsciiGraphRow {
  edges: string;
  step?: Step;
  /** In a step's row: the lines that continue below the step. */
  below?: string;
}

/** A vertical line, and the steps that it has yet to reach. A `bus` leads to many steps, each attached at its side. */
type GraphColumn = { to: Set<string>; bus: boolean } | undefined;

/** A step, and the column in which its sign is drawn. */
type PlacedStep = { at: number; step: Step };

/** Up to this many dependents of a step get a column each. More share a bus. */
const MAX_BRANCHES = 5;
/** A graph with more columns is too tangled to follow, and is not drawn. */
const MAX_COLUMNS = 14;

/** Box-drawing characters, indexed by four bits: up, down, left, right. */
const JOINTS = " ╶╴─╷╭╮┬╵╰╯┴│├┤┼";

export const joint = (up: boolean, down: boolean, left: boolean, right: boolean): string =>
  JOINTS.charAt((up ? 8 : 0) + (down ? 4 : 0) + (left ? 2 : 0) + (right ? 1 : 0));

/** Draws the row between two sets of columns. A horizontal line connects those in `joined`, behind the others. */
function edgesOf(above: GraphColumn[], below: GraphColumn[], joined: number[], placed?: PlacedStep): string {
  const [from, to] = [Math.min(...joined), Math.max(...joined)];
  let edges = "";
  for (let at = 0; at < Math.max(above.length, below.length, to + 1); at++) {
    const [up, down] = [above[at] !== undefined, below[at] !== undefined];
    if (at === placed?.at) edges += STEP_KINDS[placed.step.kind].sign;
    else if (joined.includes(at)) edges += joint(up, down, at > from, at < to);
    else edges += up ? "│" : at > from && at < to ? "─" : " ";
    edges += at >= from && at < to ? "─" : " ";
  }
  return edges.trimEnd();
}

function freeColumn(columns: GraphColumn[], from = 0): number {
  let at = from;
  while (columns[at]) at++;
  return at;
}

class AsciiGraphLayout {
  readonly rows: AsciiGraphRow[] = [];
  columns: GraphColumn[] = [];

  #advance(next: GraphColumn[], joined: number[], placed?: PlacedStep): void {
    const edges = edgesOf(this.columns, next, joined, placed);
    this.rows.push({ edges, ...(placed && { step: placed.step, below: edgesOf(next, next, []) }) });
    this.columns = next;
  }

  /** Splits a line off a bus. If the bus itself joined other lines, they would seem to lead to all of its steps. */
  #branchOff(bus: number): number {
    const next = [...this.columns];
    const at = freeColumn(next, bus + 1);
    next[at] = { to: new Set(), bus: false };
    this.#advance(next, [bus, at]);
    return at;
  }

  /** Joins the lines that lead to a step into one column. Returns that column, and the step's bus if it is on one. */
  #arrive(id: string): { at: number; bus?: number } {
    const feeding = this.columns.flatMap((column, at) => (column?.to.delete(id) ? at : []));
    const [first = 0] = feeding;
    const isSingle = feeding.length === 1;
    if (isSingle && this.columns[first]?.bus) return { at: freeColumn(this.columns, first + 1), bus: first };
    const incoming = feeding.map((column) => (this.columns[column]?.to.size ? this.#branchOff(column) : column));
    const next = this.columns.map((column) => (column?.to.size ? column : undefined));
    const at = isSingle && next.some(Boolean) ? first : freeColumn(next);
    const last = this.rows.at(-1);
    const isUnderStep = last?.step !== undefined && last.edges.charAt(at * 2) === STEP_KINDS[last.step.kind].sign;
    if (incoming.length > 0) next[at] = { to: new Set(), bus: false };
    if (incoming.some((column) => isUnderStep || column !== at)) this.#advance(next, [...incoming, at]);
    // Without a gap, a step that waits for nothing would seem to follow the one above.
    if (incoming.length === 0 && isUnderStep && last.step?.dependsOn.length) this.#advance(next, []);
    return { at };
  }

  addStep(step: Step, dependentSteps: Step[]): void {
    const dependents = dependentSteps.map(({ id }) => id);
    const { at, bus } = this.#arrive(step.id);
    const next = this.columns.map((column) => (column?.to.size ? column : undefined));
    const joined = bus === undefined ? [at] : [bus, at];
    // If the only dependent has many dependencies, they all share one line.
    if (dependents.length === 1 && new Set(dependentSteps[0]?.dependsOn).size > MAX_BRANCHES) {
      const shared = next.findIndex(
        (column, other) => other > at && column?.to.size === 1 && column.to.has(dependents[0] ?? ""),
      );
      const side = shared < 0 ? freeColumn(next, at + 1) : shared;
      next[side] ??= { to: new Set(dependents), bus: false };
      joined.push(side);
    } else if (dependents.length > 0) next[at] = { to: new Set(dependents), bus: dependents.length > MAX_BRANCHES };
    this.#advance(next, joined, { at, step });
    if (dependents.length < 2 || dependents.length > MAX_BRANCHES) return;
    const forked = next.with(at, undefined);
    const branches = dependents.map((id) => {
      const column = freeColumn(forked, at);
      forked[column] = { to: new Set([id]), bus: false };
      return column;
    });
    this.#advance(forked, branches);
  }
}

/** Undefined if the workflow is too tangled to draw. */
export function asciiGraphRows(steps: Step[]): AsciiGraphRow[] | undefined {
  const dependents = dependentsOf(steps);
  const layout = new AsciiGraphLayout();
  for (const step of inDrawingOrder(steps)) {
    layout.addStep(step, dependents.get(step.id) ?? []);
    if (layout.columns.length > MAX_COLUMNS) return undefined;
  }
  return layout.rows;
}
