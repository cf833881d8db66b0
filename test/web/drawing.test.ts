import fc from "fast-check";
import { expect, test } from "vitest";
import { draw } from "../../src/web/page/graph-layout.ts";
import { readPatch } from "../../src/web/page/parse-git-diff.ts";
import { timeScale } from "../../src/web/page/time-scale.ts";

const HOUR = 3_600_000;

const graphs = fc
  .array(fc.record({ needs: fc.array(fc.nat(), { maxLength: 3 }), loops: fc.boolean() }), {
    minLength: 1,
    maxLength: 12,
  })
  .map((rows) =>
    rows.map(({ needs, loops }, at) => {
      const dependsOn = at === 0 ? [] : [...new Set(needs.map((need) => String(need % at)))];
      return { id: String(at), dependsOn, goto: loops ? { target: dependsOn[0] ?? String(at) } : undefined };
    }),
  );

test("in any graph, boxes lie apart and after their dependencies, and no goto runs through one", () => {
  const holds = (steps, downward) => {
    const { boxes, box, gotos, width, height } = draw(steps, downward);
    const along = (id) => boxes.get(id)[downward ? "y" : "x"];
    const touched = (a, b) =>
      [...boxes.values()].filter(
        ({ x, y }) =>
          Math.max(a.x, b.x) > x &&
          Math.min(a.x, b.x) < x + box.width &&
          Math.max(a.y, b.y) > y &&
          Math.min(a.y, b.y) < y + box.height,
      );
    for (const { id, dependsOn } of steps) {
      const { x, y } = boxes.get(id);
      expect(touched({ x, y }, { x: x + box.width, y: y + box.height })).toHaveLength(1);
      for (const other of dependsOn) expect(along(other)).toBeLessThan(along(id));
    }
    expect(gotos).toHaveLength(steps.filter((step) => step.goto).length);
    for (const { path } of gotos) {
      const points = [...path.matchAll(/(-?[\d.]+),(-?[\d.]+)/g)].map(([, x, y]) => ({ x: +x, y: +y }));
      for (const [at, point] of points.entries()) {
        expect(point.x >= 0 && point.x <= width && point.y >= 0 && point.y <= height).toBe(true);
        expect(touched(point, points[at + 1] ?? point)).toEqual([]);
      }
    }
  };
  fc.assert(fc.property(graphs, fc.boolean(), holds), { seed: 1, numRuns: 100 });
});

test("parallel steps are drawn in the order of the file", () => {
  const steps = [...["a", "b", "c"].map((id) => ({ id, dependsOn: [] })), { id: "join", dependsOn: ["a", "b", "c"] }];
  const [a, b, c] = [...draw(steps, false).boxes.values()];
  expect([a.y < b.y, b.y < c.y]).toEqual([true, true]);
});

test("a night's wait is folded, so that the work before and after it keeps most of the timeline", () => {
  const work = [
    [0, 60_000],
    [9 * HOUR, 9 * HOUR + 60_000],
  ];
  const { positionOf, folds } = timeScale(work, [0, work[1][1]], 6);
  expect(folds).toEqual([[60_000, 9 * HOUR]]);
  const [first, second] = work.map(([from, to]) => positionOf(to) - positionOf(from));
  expect(first).toBeGreaterThan(0.4);
  expect(second).toBeCloseTo(first);
  expect(positionOf(work[1][1])).toBeCloseTo(1);
});

test("a changed line that looks like a diff's header stays a line of its file", () => {
  const head = "diff --git a/a b.sql b/a b.sql\nindex 1..2 100644\n--- a/a b.sql\n+++ b/a b.sql\n";
  const [note, cut] = ["[wfe: a note]\n", "[wfe: this diff is cut]\nb.txt"];
  const { files, notes } = readPatch(`${note}${head}@@ -7,2 +7,2 @@\n keep\n--- old\n+++ new\n${cut}`);
  expect(files).toMatchObject([{ name: "a b.sql", added: 1, removed: 1 }]);
  expect(files[0].lines.slice(2)).toEqual([
    { kind: "removed", text: "-- old", before: 8 },
    { kind: "added", text: "++ new", after: 8 },
  ]);
  expect(notes).toEqual([note]);
});
