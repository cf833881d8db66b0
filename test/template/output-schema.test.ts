import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

const TREE = "type: object, properties: { n: { type: integer }, next: { $ref: '#' } }";
const DRAFT_7 = "$schema: 'http://json-schema.org/draft-07/schema#'";

/** A schema, data that fits it, data that does not, and a line of the error for the latter. */
const CASES = {
  root: [TREE, { next: { n: 1 } }, { next: { n: "1" } }, "data/next/n: must be integer"],
  nestedId: [
    "$id: 'urn:x:a', items: { $ref: 'urn:x:b' }, $defs: { b: { $id: 'urn:x:b', type: string } }",
    ["a"],
    [1],
    "data/0: must be string",
  ],
  sameId: [
    "$id: 'urn:x:a', items: { $ref: 'urn:x:b' }, $defs: { b: { $id: 'urn:x:b', type: number } }",
    [1],
    ["a"],
    "data/0: must be number",
  ],
  dynamicRoot: ["$dynamicAnchor: n, type: array, items: { $dynamicRef: '#n' }", [[]], [[1]], "data/0/0: must be array"],
  dynamicDefs: [
    "type: array, items: { $dynamicRef: '#n' }, $defs: { n: { $dynamicAnchor: n, type: string } }",
    ["a"],
    [[]],
    "data/0: must be string",
  ],
  dynamicIds: [
    "$ref: list, $defs: { n: { $dynamicAnchor: n, type: string }, list: { $id: list, items: { $dynamicRef: '#n' }, $defs: { n: { $dynamicAnchor: n } } } }",
    ["a"],
    [1],
    "data/0: must be string",
  ],
  unevaluated: ["contains: { type: string }, unevaluatedItems: false", ["a"], ["a", 1], "data/1: must be left out"],
  chineseRef: ["$ref: '#/$defs/风险', $defs: { 风险: { enum: [高] } }", "高", "低", '["高"]'],
  oldKeyword: ["dependencies: { a: [b] }", { a: 1, b: 1 }, { a: 1 }, "must also have property 'b'"],
  names: ["propertyNames: { maxLength: 1 }", { a: 1 }, { ab: 1 }, "the name of data/ab: must NOT have more than 1"],
  generated: [`${DRAFT_7}, $ref: '#/definitions/n', definitions: { n: { type: number } }`, 1, "a", "must be number"],
  tagged: ["const: !!int 7", 7, "7", "data: must be equal to constant: 7"],
  nothing: ["type: 'null'", null, 0, "data: must be null"],
  choice: ["enum: [low, high]", "low", "High", '["low","high"]'],
  closed: [
    "additionalProperties: false",
    {},
    { 多余: 1 },
    "data/多余: must be left out, since additionalProperties is false",
  ],
  inherited: ["required: [constructor]", { constructor: 1 }, {}, "required property 'constructor'"],
  cents: ["multipleOf: 0.01", 0.07, 0.075, "must be multiple of 0.01"],
  format: ["format: date", "2024-02-29", "2023-02-29", 'must match format "date"'],
  unknown: ["type: string, format: colour, x-note: 1, widget: big, $async: true", "red", 1, "must be string"],
  draft7: [
    `${DRAFT_7}, items: [{ type: string }], additionalItems: false`,
    ["a"],
    ["a", 1],
    "data/1: must be left out",
  ],
  draft4: ["$schema: 'http://json-schema.org/draft-04/schema#', type: string", "a", 1, "must be string"],
  draft2019: ["$schema: 'https://json-schema.org/draft/2019-09/schema', type: string", "a", 1, "must be string"],
};

test("data passes exactly where its output_schema allows it, and the error says what to change", async () => {
  const box = sandbox();
  box.env.WFE_LANG = "en";
  const step = (id, schema, data) =>
    `  - { id: ${id}, run: [echo, '${JSON.stringify(data)}'], on_failure: pause, output_schema: { ${schema} } }\n`;
  const cases = Object.entries(CASES);
  box.write("good.yaml", `steps:\n${cases.map(([id, [schema, good]]) => step(id, schema, good)).join("")}`);
  box.write("bad.yaml", `steps:\n${cases.map(([id, [schema, , bad]]) => step(id, schema, bad)).join("")}`);
  expect((await box.json(["run", "good.yaml", "--json"])).status).toBe("completed");
  const { steps } = JSON.parse((await box.wfe(["run", "bad.yaml", "--json", "--jobs", "30"])).stdout);
  for (const [id, [, , , error]] of cases) {
    expect(steps[id], id).toMatchObject({ status: "failed", result: expect.stringContaining(error) });
  }
});

test("an output_schema that only refers to itself is refused when the template loads", async () => {
  const box = sandbox();
  box.write("loop.yaml", "steps: [{ id: a, run: [echo], output_schema: { allOf: [{ $ref: '#' }] } }]");
  const { status, stderr } = await box.wfe(["validate", "loop.yaml"]);
  expect([status, stderr]).toEqual([1, expect.stringContaining("this output_schema cannot be used")]);
});

test("a $ref to a server or a file is refused, and nothing is fetched", async () => {
  const box = sandbox();
  let requests = 0;
  const server = createServer((_, response) => {
    requests++;
    response.setHeader("content-type", "application/schema+json").end("{}");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const file = box.write("a.schema.json", '{"$schema": "https://json-schema.org/draft/2020-12/schema"}');
  const refs = [`http://127.0.0.1:${server.address().port}/a`, `file://${file}`];
  const steps = refs.map(($ref, at) => ({ id: `s${at}`, run: ["echo"], output_schema: { $ref } }));
  box.write("far.yaml", JSON.stringify({ steps }));
  const { faults } = JSON.parse((await box.wfe(["validate", "--json", "far.yaml"])).stdout);
  expect(faults.map(({ message }) => message)).toEqual(refs.map((ref) => expect.stringContaining(ref)));
  expect(requests).toBe(0);
});
