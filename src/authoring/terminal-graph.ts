// Draws a workflow for the terminal. A row has dependency lines, a step's id, the arrows of gotos, and its labels.
import { gotoOf, type Language, type Step, type Workflow } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { type AsciiGraphRow, asciiGraphRows, inDrawingOrder, joint } from "./graph-layout.ts";
import { failureLabels, kindLabelOf, outputLabels, STEP_KINDS, type StyledText, writtenLabels } from "./step-labels.ts";

interface TerminalGraphRow extends AsciiGraphRow {
  id: string;
  /** The id of the step that this step's goto returns to. */
  target?: string;
  /** The step's dependencies, if the graph is too tangled to draw them as lines. */
  after?: string[];
}

/** One arrow for all the gotos to a step: `head` is that step's row, `tails` are their rows, and `end` is the last. */
interface GotoArrow {
  head: number;
  tails: Set<number>;
  end: number;
}

/** Arrows beyond this many columns are not drawn. Each step's label still names its goto. */
const MAX_TRACKS = 6;

function rowsOf(steps: Step[], prefix: string): TerminalGraphRow[] {
  const drawn = asciiGraphRows(steps);
  const rows =
    drawn ?? inDrawingOrder(steps).map((step): AsciiGraphRow => ({ edges: STEP_KINDS[step.kind].sign, step }));
  return rows.flatMap((row): TerminalGraphRow[] => {
    const { step, below = "" } = row;
    if (!step) return [{ ...row, id: "" }];
    const [id, goto] = [prefix + step.id, gotoOf(step)];
    const own = { ...row, id, target: goto && prefix + goto.goto, ...(!drawn && { after: step.dependsOn }) };
    if (step.kind !== "workflow") return [own];
    const margin = below.padEnd(row.edges.length + 1);
    const inner = rowsOf(step.workflow.steps, `${id}/`);
    return [own, ...inner.map((each) => ({ ...each, edges: `${margin}┊ ${each.edges}` }))];
  });
}

/** Assigns the arrows to columns ("tracks"), the shortest innermost. A track lists the arrow at each row. */
function tracksOf(rows: TerminalGraphRow[]): (GotoArrow | undefined)[][] {
  const rowById = new Map(rows.map(({ id }, at) => [id, at]));
  const arrows = new Map<number, GotoArrow>();
  for (const [at, { target }] of rows.entries()) {
    const head = target === undefined ? at : (rowById.get(target) ?? at);
    if (head < at) arrows.set(head, { head, tails: (arrows.get(head)?.tails ?? new Set<number>()).add(at), end: at });
  }
  const tracks: (GotoArrow | undefined)[][] = [];
  for (const arrow of [...arrows.values()].sort((a, b) => a.end - a.head - (b.end - b.head))) {
    const free = tracks.find((track) => !track.slice(arrow.head, arrow.end + 1).some(Boolean));
    if (!free && tracks.length === MAX_TRACKS) continue;
    if (!free) tracks.push(new Array(rows.length));
    (free ?? tracks.at(-1))?.fill(arrow, arrow.head, arrow.end + 1);
  }
  return tracks;
}

/** The text between a row's id and its labels: `gap` cells of padding, and then the tracks of the arrows. */
function arrowsAt(row: number, passing: (GotoArrow | undefined)[], gap: number): string {
  if (passing.length === 0) return " ".repeat(gap);
  const touches = passing.map((arrow) => arrow !== undefined && (arrow.head === row || arrow.tails.has(row)));
  const reach = touches.lastIndexOf(true);
  const arrowhead = passing.some((arrow) => arrow?.head === row) ? "◄" : "─";
  const cells = passing.map((arrow, at) => {
    const behind = at < reach ? "─" : " ";
    if (!arrow) return behind + behind;
    return (touches[at] ? joint(row > arrow.head, row < arrow.end, true, at < reach) : "│") + behind;
  });
  return (reach < 0 ? " ".repeat(gap + 3) : ` ${arrowhead}${"─".repeat(gap + 1)}`) + cells.join("");
}

function styledEdges({ edges, step }: TerminalGraphRow, width: number): StyledText[] {
  const kind = step && STEP_KINDS[step.kind];
  const [before = "", after = ""] = kind ? edges.padEnd(width).split(kind.sign) : [edges.padEnd(width)];
  return [
    { text: before, style: "dim" },
    { text: kind?.sign ?? "", style: kind?.style },
    { text: after, style: "dim" },
  ];
}

function labelsOf(step: Step, after: string[], language: Language): string {
  const ids = oneLine(after.join(", "));
  const waits = ids ? [words(`after ${ids}`, `依赖 ${ids}`)[language]] : [];
  return [...waits, ...writtenLabels(step, language), ...failureLabels(step, language)].join(" · ");
}

/** `widthOf` gives the cells that a text takes in a terminal. */
export function drawingOf(
  { steps, outputs }: Workflow,
  language: Language,
  widthOf: (text: string) => number,
): StyledText[][] {
  const rows = rowsOf(steps, "");
  const tracks = tracksOf(rows);
  const ids = rows.map(({ id }) => oneLine(id, 48));
  const kindLabels = rows.map(({ step }) => (step ? kindLabelOf(step, language) : ""));
  const widest = (texts: string[]): number => texts.reduce((max, text) => Math.max(max, widthOf(text)), 0);
  const edgesWidth = rows.reduce((max, { edges }) => Math.max(max, edges.length), 0) + 1;
  const [idWidth, kindWidth] = [widest(ids), widest(kindLabels)];
  const lines = rows.map((row, at): StyledText[] => {
    const [id = "", kindLabel = ""] = [ids[at], kindLabels[at]];
    const passing = tracks.map((track) => track[at]);
    return [
      ...styledEdges(row, edgesWidth),
      { text: id, style: "bold" },
      { text: arrowsAt(at, passing, idWidth - widthOf(id)), style: "yellow" },
      { text: `${tracks.length ? " " : "  "}${kindLabel}${" ".repeat(kindWidth - widthOf(kindLabel))}  ` },
      { text: row.step ? labelsOf(row.step, row.after ?? [], language) : "", style: "dim" },
    ];
  });
  return [...lines, ...outputLabels(outputs, language).flatMap((label) => [[], [{ text: `→ ${label}` }]])];
}
