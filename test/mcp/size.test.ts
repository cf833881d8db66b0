import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOf, fitAnswer } from "../../src/mcp/answer-size.ts";
import { sandbox } from "../support/sandbox.ts";

test("an answer of any shape fits, keeps its fixed keys and its dispatches, and is whole in its file", () => {
  const { root } = sandbox();
  const repeated = fc
    .tuple(fc.jsonValue({ maxDepth: 2 }), fc.nat(2000))
    .map(([value, count]) => Array(count).fill(value));
  const text = fc.tuple(fc.string({ unit: "binary" }), fc.nat(5000)).map(([piece, count]) => piece.repeat(count));
  const steps = fc.dictionary(fc.string(), fc.record({ result: text, data: repeated }), { maxKeys: 4 });
  const property = fc.property(steps, fc.nat(26_000), (steps, length) => {
    const fixed = { run_path: "/runs/run_t.json", status: "running", dispatch: ["b".repeat(length)] };
    const answer = { steps, ...fixed };
    const fitted = fitAnswer(answer, "status", () => root);
    expect(bytesOf(fitted)).toBeLessThanOrEqual(32_000);
    expect(fitted).toMatchObject(fixed);
    const whole = fitted.answer_path ? JSON.parse(readFileSync(fitted.answer_path, "utf8")) : fitted;
    expect(JSON.stringify(whole) === JSON.stringify(answer)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
