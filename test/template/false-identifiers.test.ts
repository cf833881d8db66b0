import { expect, test } from "vitest";
import { violationsOfData } from "../../src/template/json-schema.ts";

const accepts = async (schema, data) => (await violationsOfData(schema, data)).length === 0;

test("an $id or $anchor in data is compared as data, and no $ref leads to it", async () => {
  const record = { $id: "ticket", parts: [{ $anchor: "top" }] };
  const schema = {
    $defs: { ticket: { $id: "ticket", type: "integer" } },
    properties: { const: { $ref: "ticket" }, one: { const: record }, some: { enum: [1, record] } },
    "x-sample": { $id: "ticket", type: "string" },
  };
  expect(await accepts(schema, { const: 7, one: record, some: record })).toBe(true);
  for (const data of [{ const: "7" }, { one: {} }, { some: { ...record, parts: [{}] } }])
    expect(await accepts(schema, data), JSON.stringify(data)).toBe(false);
});
