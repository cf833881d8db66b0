import fc from "fast-check";
import { expect, test } from "vitest";
import { asReport, findReport } from "../../src/providers/parse-agent-report.ts";

const DONE = '{"outcome":"completed","summary":"done"}';

test.each([
  ["bare", DONE],
  ["after prose on the same line", `Report: ${DONE}\n`],
  ["in a fence", `完成了。\n\`\`\`json\n${DONE}\n\`\`\`\n\n`],
  ["with CRLF and tildes", `~~~\r\n${DONE}\r\n~~~\r\n`],
  ["after an open quote and brace", `He said "use { like this\n${DONE}`],
  ["after an earlier report", `{"outcome":"rejected","summary":"no"}\nOn second thought:\n${DONE}`],
])("a report is found %s", (_, answer) => {
  expect(findReport(answer)).toEqual({ outcome: "completed", summary: "done" });
});

test.each([
  ["nothing", ""],
  ["kind words", "All done, everything passes!"],
  ["a report that a question follows", `${DONE}\nShall I go on?`],
  ["a report that other JSON follows", `${DONE}\n{"note":1}`],
  ["an unknown outcome", '{"outcome":"success","summary":"done"}'],
  ["no summary", '{"outcome":"completed"}'],
  ["the inside of a report that was cut short", `{"outcome":"failed","summary":"x","data":${DONE}`],
  ["data too deep to store", `{"outcome":"completed","summary":"x","data":${"[".repeat(1e5)}${"]".repeat(1e5)}}`],
])("%s is no report", (_, answer) => {
  expect(findReport(answer)).toBeUndefined();
});

test("a cost counts only where it is an amount", () => {
  const costOf = (cost) => findReport(`{"outcome":"failed","summary":"","cost_usd":${cost}}`).costUsd;
  expect(["0", "0.4", "-1", '"1"', "1e999"].map(costOf)).toEqual([0, 0.4, undefined, undefined, undefined]);
});

const awkward = fc.string({ unit: fc.constantFrom(...'{}[]"\\`~:, \n中a', "😀", DONE) });

const longAsText = (_, value) =>
  typeof value === "number" && Math.abs(value) > 2 ** 53 && Math.abs(value) < 1e21 ? String(value) : value;

test("any report comes back whole after any prose", () => {
  const report = fc.record({
    outcome: fc.constantFrom("completed", "rejected", "failed"),
    summary: awkward,
    data: fc.jsonValue(),
  });
  const property = fc.property(awkward, report, fc.boolean(), fc.nat(2), (prose, value, fenced, indent) => {
    const json = JSON.stringify(value, null, indent);
    expect(findReport(`${prose}.\n${fenced ? `\`\`\`json\n${json}\n\`\`\`` : json}`)).toEqual(
      JSON.parse(json, longAsText),
    );
  });
  fc.assert(property, { seed: 2, numRuns: 2000 });
});

test("noise gives a report only where it ends with one", () => {
  const property = fc.property(awkward, fc.jsonValue(), (noise, value) => {
    if (findReport(noise)) expect(noise.replace(/[\s`~]+$/, "").endsWith(DONE)).toBe(true);
    expect(asReport(value)).toBeUndefined();
  });
  fc.assert(property, { seed: 3, numRuns: 3000 });
});

test("megabytes of one awkward character do not stall the search", () => {
  for (const unit of ["{", "}", '"', "\\", '\\"', "`", " "])
    expect(findReport(`${unit.repeat(2e6)}"}`)).toBeUndefined();
});
