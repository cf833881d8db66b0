// Where a graph's boxes and arrows go. dagre places the steps by their dependencies alone; each goto then gets a track
// of its own beside them, so that a loop never bends the main line.
import { Graph, layout } from "@dagrejs/dagre";
import type { GraphStep } from "../api-types.ts";

const BOX = { width: 184, height: 56 };
const NARROW_BOX = { width: 140, height: 52 };
const MARGIN = 20;
const TRACK_GAP = 26;
const ROW_GAP = 18;

/** `along` runs with the dependencies, and `across` at a right angle to them, whichever way the graph is turned. */
type AxisPoint = [along: number, across: number];

interface PixelPoint {
  x: number;
  y: number;
}

export interface GraphLayout {
  width: number;
  height: number;
  box: typeof BOX;
  /** Top left corners. */
  boxes: Map<string, PixelPoint>;
  edges: { from: string; to: string; path: string }[];
  gotos: { from: string; path: string; label: PixelPoint }[];
}

/** A line through the points, with rounded corners. */
function rounded(points: PixelPoint[]): string {
  const toward = (from: PixelPoint, to: PixelPoint): string => {
    const share = Math.min(0.5, 8 / (Math.hypot(to.x - from.x, to.y - from.y) || 1));
    return `${from.x + (to.x - from.x) * share},${from.y + (to.y - from.y) * share}`;
  };
  const parts = points.map((point, at) => {
    const [before, after] = [points[at - 1], points[at + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.x},${point.y}`;
    return `L${toward(point, before)}Q${point.x},${point.y} ${toward(point, after)}`;
  });
  return parts.join("");
}

export function draw(steps: GraphStep[], downward: boolean): GraphLayout {
  const [long, thick] = downward ? [NARROW_BOX.height, NARROW_BOX.width] : [BOX.width, BOX.height];
  const point = ([along, across]: AxisPoint): PixelPoint =>
    downward ? { x: across, y: along } : { x: along, y: across };
  const text = (spot: AxisPoint): string => Object.values(point(spot)).join();

  // dagre's nodes are keyed by position, because a step's id may be any text.
  const keys = new Map(steps.map(({ id }, at) => [id, `step${at}`]));
  const key = (id: string): string => keys.get(id) ?? "";
  const links = steps.flatMap(({ id, dependsOn }) =>
    dependsOn.filter((from) => keys.has(from)).map((from) => ({ from, to: id })),
  );
  const spacing = { ranksep: downward ? 32 : 44, nodesep: ROW_GAP, marginx: MARGIN, marginy: MARGIN };
  const graph = new Graph().setGraph({ rankdir: "LR", ...spacing });
  // Among equals, dagre puts first what it was given last.
  for (const { id } of steps.toReversed()) graph.setNode(key(id), { width: long, height: thick });
  for (const { from, to } of links.toReversed()) graph.setEdge(key(from), key(to), {});
  layout(graph, { useDynamic: false });
  const centre = (id: string): AxisPoint => {
    const { x, y } = graph.node(key(id)) as PixelPoint;
    return [x, y];
  };
  const centres = steps.map(({ id }) => centre(id));
  const columns = new Set(centres.map(([along]) => along));

  // An edge is straight within a column, and bends only in the gutters, where no box is.
  const passes: AxisPoint[] = [];
  const edges = links.map(({ from, to }) => {
    const { points } = graph.edge(key(from), key(to)) as { points: PixelPoint[] };
    const through = points.filter(({ x }) => columns.has(x)).map(({ x, y }): AxisPoint => [x, y]);
    passes.push(...through);
    const stops = [centre(from), ...through, centre(to)];
    const hops = stops.slice(1).map(([along, across], at) => {
      const [before, level] = stops[at] as AxisPoint;
      const middle = (before + along) / 2;
      const curve = [text([middle, level]), text([middle, across]), text([along - long / 2, across])].join(" ");
      return `${at === 0 ? "M" : "L"}${text([before + long / 2, level])}C${curve}`;
    });
    return { from, to, path: hops.join("") };
  });

  /** The route from a box's side out to a goto's track. It is straight, or goes through the gutter if another box is in the way. */
  const toTrack = ([along, across]: AxisPoint, side: 1 | -1, track: number): AxisPoint[] => {
    const [start, edge] = [along + (side * long) / 5, across + thick / 2];
    const isBlocked = centres.some((other) => other[0] === along && other[1] > across);
    const gutter = along + side * (long / 2 + 12);
    const detour = [start, gutter].map((at): AxisPoint => [at, edge + ROW_GAP / 2 + 2]);
    return [[start, edge + 1], ...(isBlocked ? detour : []), [isBlocked ? gutter : start, track]];
  };
  const tracks: { from: number; to: number; track: number }[] = [];
  const gotos = steps
    .flatMap(({ id, goto }) =>
      goto && keys.has(goto.target) ? { id, source: centre(id), target: centre(goto.target) } : [],
    )
    .sort((a, b) => a.source[0] - a.target[0] - (b.source[0] - b.target[0]))
    .map(({ id, source, target }) => {
      const [from, to] = [target[0], source[0]];
      const between = [...centres, ...passes].filter(([along]) => along >= from && along <= to);
      const taken = tracks.filter((other) => other.from <= to && other.to >= from).map(({ track }) => track);
      const track =
        Math.max(...between.map(([, across]) => across + thick / 2), ...taken) + TRACK_GAP + (downward ? 12 : 0);
      tracks.push({ from, to, track });
      const route = [...toTrack(source, 1, track), ...toTrack(target, -1, track).reverse()];
      return { from: id, path: rounded(route.map(point)), label: point([(from + to) / 2, track]) };
    });

  const boxEnds = [...centres, ...passes].map(([, across]) => across + thick / 2);
  const trackEnds = tracks.map(({ track }) => track + (downward ? 16 : 4));
  const size = point([Math.max(...columns) + long / 2 + MARGIN, Math.max(...boxEnds, ...trackEnds) + MARGIN]);
  const corner = ([along, across]: AxisPoint): PixelPoint => point([along - long / 2, across - thick / 2]);
  const boxes = new Map(steps.map(({ id }) => [id, corner(centre(id))]));
  return { width: size.x, height: size.y, box: downward ? NARROW_BOX : BOX, boxes, edges, gotos };
}

/** The `max` steps that are the fewest arrows away from the step `id`. Among equals, the nearest in the file wins. */
export function nearestSteps(steps: GraphStep[], id: string, max: number): GraphStep[] {
  const centre = steps.findIndex((step) => step.id === id);
  const nearestFirst = [...steps.entries()]
    .sort(([a], [b]) => Math.abs(a - centre) - Math.abs(b - centre))
    .map(([, step]) => step);
  const near = new Set(nearestFirst.slice(0, 1));
  const take = (others: GraphStep[]): void => {
    for (const other of others) if (near.size < max) near.add(other);
  };
  for (const step of near) {
    const needs = new Set(step.dependsOn);
    take(nearestFirst.filter((other) => needs.has(other.id) || other.dependsOn.includes(step.id)));
  }
  take(nearestFirst);
  return steps.filter((step) => near.has(step));
}
