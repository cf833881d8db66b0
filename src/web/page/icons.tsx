import type { VNode } from "preact";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z";

/** SVG stroke paths on a 16 × 16 grid. */
const PATHS = {
  check: "m4.75 8.25 2.25 2.25 4.25-4.75",
  cross: "m5.5 5.5 5 5m0-5-5 5",
  back: "M6.75 4.5 4.5 6.75 6.75 9M4.75 6.75H9a2.25 2.25 0 0 1 0 4.5H8",
  pause: "M6.25 5.5v5m3.5-5v5",
  question: "M6.1 6.3a1.95 1.95 0 1 1 2.9 1.7c-.6.35-1 .6-1 1.2M8 11.5v.01",
  alert: "M8 4.5v4M8 11.25v.01",
  ring: RING,
  skipped: `${RING}M5.5 8h5`,
  stopped: `${RING}m-4.25 10.5 8.5-8.5`,
  idle: `${RING}M8 4.75V8l2 1.5`,
  arc: "M8 1.75A6.25 6.25 0 0 1 14.25 8",
  play: "M4.5 2.75v10.5L13 8Z",
  hold: "M5.25 3v10m5.5-10v10",
  note: "M2.25 2.75h11.5v8.5H7.5l-3 2.5v-2.5H2.25ZM5 5.75h6M5 8.25h4",
  merge: "M4.5 2v12m0-10.5c0 3.5 2.5 5.5 8 5.5M10.25 6.75 12.5 9l-2.25 2.25",
  plus: "M8 3v10M3 8h10",
  close: "m4 4 8 8m0-8-8 8",
  redo: "M13.5 2.5V6H10M13.1 5.9A5.5 5.5 0 1 0 13.4 9",
  undo: "M5.5 2.75 2.25 6 5.5 9.25M2.5 6h7.25a3.75 3.75 0 0 1 0 7.5H6.5",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5 4.75 4.75 0 0 0 0-9.5Zm3.5 8.25 3.25 3.25",
  link: "m6.5 9.5 3-3M7.25 4.25l1-1a3.18 3.18 0 0 1 4.5 4.5l-1 1m-3 3-1 1a3.18 3.18 0 0 1-4.5-4.5l1-1",
  sun: "M8 5.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5ZM8 1.25v1m0 11.5v1M1.25 8h1m11.5 0h1M3.2 3.2l.7.7m8.2 8.2.7.7m0-9.6-.7.7m-8.2 8.2-.7.7",
  moon: "M13.5 9.5A5.75 5.75 0 0 1 6.5 2.5a5.75 5.75 0 1 0 7 7Z",
  widen: "M9.5 2.5h4v4m0-4L9.25 6.75M6.5 13.5h-4v-4m0 4 4.25-4.25",
  chevron: "m6 3.5 4.5 4.5L6 12.5",
  agent: "M8 2.5a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5ZM2.75 13.75c.6-2.4 2.6-3.5 5.25-3.5s4.65 1.1 5.25 3.5",
  command: "m3 4 4 4-4 4m6 0h4",
  approval: `${RING}M5.5 8.25 7.25 10l3.25-3.75`,
  workflow: "M2 2.5h5v4H2ZM9 9.5h5v4H9ZM4.5 6.5v5H9",
  each: "M8 2 2 5.25 8 8.5l6-3.25ZM2 8.25l6 3.25 6-3.25M2 11l6 3.25L14 11",
};

export type IconName = keyof typeof PATHS;

/** `solid` draws the icon on a disc of the text's colour. */
export function Icon({ name, solid }: { name: IconName; solid?: boolean }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      {solid && <circle cx="8" cy="8" r="7.5" />}
      {name === "arc" && <path d={RING} opacity=".25" />}
      <path d={PATHS[name]} />
    </svg>
  );
}
