// A workflow drawn for the terminal: rails, then ids, then the arrows of gotos, then what each step is.
import { gotoOf } from "../core/step.ts";
import type { Language, Step, Workflow } from "../core/workflow.ts";
import { oneLine } from "../messages/text.ts";
import { words } from "../messages/words.ts";
import { type AsciiGraphRow, asciiGraphRows, joint } from "./ascii-graph.ts";
import { inDrawingOrder } from "./drawing-order.ts";
import { conditionsOf, doerOf, KINDS, policyOf, type StyledText } from "./traits.ts";

interface DrawingRow extends AsciiGraphRow {
  id: string;
  /** The id of the step that its goto names. */
  target?: string;
  /** Its dependencies, where no rail shows them. */
  after?: string[];
}

/** All the gotos to one step, from its row down to the last of theirs. */
interface Arrow {
  head: number;
  tails: Set<number>;
  end: number;
}

/** More arrows side by side are left out. Each step still names its goto. */
const MAX_TRACKS = 6;

function rowsOf(steps: Step[], prefix: string): DrawingRow[] {
  const drawn = asciiGraphRows(steps);
  const rows = drawn ?? inDrawingOrder(steps).map((step): AsciiGraphRow => ({ rails: KINDS[step.kind].sign, step }));
  return rows.flatMap((row): DrawingRow[] => {
    const { step, below = "" } = row;
    if (!step) return [{ ...row, id: "" }];
    const [id, goto] = [prefix + step.id, gotoOf(step)];
    const own = { ...row, id, target: goto && prefix + goto.goto, ...(!drawn && { after: step.dependsOn }) };
    if (step.kind !== "workflow") return [own];
    const margin = below.padEnd(row.rails.length + 1);
    const inner = rowsOf(step.workflow.steps, `${id}/`);
    return [own, ...inner.map((each) => ({ ...each, rails: `${margin}┊ ${each.rails}` }))];
  });
}

/** For each track, the arrow that passes each row. Short arrows lie innermost. */
function tracksOf(rows: DrawingRow[]): (Arrow | undefined)[][] {
  const places = new Map(rows.map(({ id }, at) => [id, at]));
  const arrows = new Map<number, Arrow>();
  for (const [at, { target }] of rows.entries()) {
    const head = target === undefined ? at : (places.get(target) ?? at);
    if (head < at) arrows.set(head, { head, tails: (arrows.get(head)?.tails ?? new Set<number>()).add(at), end: at });
  }
  const tracks: (Arrow | undefined)[][] = [];
  for (const arrow of [...arrows.values()].sort((a, b) => a.end - a.head - (b.end - b.head))) {
    const free = tracks.find((track) => !track.slice(arrow.head, arrow.end + 1).some(Boolean));
    if (!free && tracks.length === MAX_TRACKS) continue;
    if (!free) tracks.push(new Array(rows.length));
    (free ?? tracks.at(-1))?.fill(arrow, arrow.head, arrow.end + 1);
  }
  return tracks;
}

/** What lies between an id and its description: `gap` cells up to the first track, and the tracks. */
function arrowsAt(row: number, passing: (Arrow | undefined)[], gap: number): string {
  if (passing.length === 0) return " ".repeat(gap);
  const touches = passing.map((arrow) => arrow !== undefined && (arrow.head === row || arrow.tails.has(row)));
  const reach = touches.lastIndexOf(true);
  const tip = passing.some((arrow) => arrow?.head === row) ? "◄" : "─";
  const cells = passing.map((arrow, at) => {
    const behind = at < reach ? "─" : " ";
    if (!arrow) return behind + behind;
    return (touches[at] ? joint(row > arrow.head, row < arrow.end, true, at < reach) : "│") + behind;
  });
  return (reach < 0 ? " ".repeat(gap + 3) : ` ${tip}${"─".repeat(gap + 1)}`) + cells.join("");
}

function railPieces({ rails, step }: DrawingRow, width: number): StyledText[] {
  const kind = step && KINDS[step.kind];
  const [before = "", after = ""] = kind ? rails.padEnd(width).split(kind.sign) : [rails.padEnd(width)];
  return [
    { text: before, style: "dim" },
    { text: kind?.sign ?? "", style: kind?.style },
    { text: after, style: "dim" },
  ];
}

function traitsOf(step: Step, after: string[], language: Language): string {
  const ids = oneLine(after.join(", "));
  const waits = ids ? [words(`after ${ids}`, `依赖 ${ids}`)[language]] : [];
  return [...waits, ...conditionsOf(step, language), ...policyOf(step, language)].join(" · ");
}

/** `widthOf` gives the cells that a text takes in a terminal. */
export function drawingOf({ steps }: Workflow, language: Language, widthOf: (text: string) => number): StyledText[][] {
  const rows = rowsOf(steps, "");
  const tracks = tracksOf(rows);
  const ids = rows.map(({ id }) => oneLine(id, 48));
  const doers = rows.map(({ step }) => (step ? doerOf(step, language) : ""));
  const widest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
  const railWidth = rows.reduce((most, { rails }) => Math.max(most, rails.length), 0) + 1;
  const [idWidth, doerWidth] = [widest(ids), widest(doers)];
  return rows.map((row, at) => {
    const [id = "", doer = ""] = [ids[at], doers[at]];
    const passing = tracks.map((track) => track[at]);
    return [
      ...railPieces(row, railWidth),
      { text: id, style: "bold" },
      { text: arrowsAt(at, passing, idWidth - widthOf(id)), style: "yellow" },
      { text: `${tracks.length ? " " : "  "}${doer}${" ".repeat(doerWidth - widthOf(doer))}  ` },
      { text: row.step ? traitsOf(row.step, row.after ?? [], language) : "", style: "dim" },
    ];
  });
}
