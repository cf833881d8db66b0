import { chmodSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { codexTurn, withCodex } from "../support/agent-clis.ts";
import { sandbox } from "../support/sandbox.ts";

test.each([
  ["model: sonnet", "mock-model"],
  ["model: other-mock", "other-mock"],
  ["model: other-mock, provider: codex", "other-mock"],
  ["model: other-mock, provider: claude", "mock-model"],
])("with --provider codex, a step with %s runs on %s", async (keys, expected) => {
  const box = sandbox();
  const model = await withCodex(box, [codexTurn.report("completed", "done", null)]);
  box.template("t", `steps: [{ id: a, prompt_template: x, ${keys} }]`);
  await box.json(["run", "t", "--provider", "codex", "--json"]);
  expect(model.requests[0].body.model).toBe(expected);
});

test("doctor needs the default provider's program, unless the settings put another in its place", async () => {
  const box = sandbox();
  const program = box.write("bin/codex", "#!/bin/sh\nexit 1");
  chmodSync(program, 0o755);
  const levels = async (settings) => {
    box.settings(settings);
    const { checks } = JSON.parse((await box.wfe(["doctor", "--json"], { env: { PATH: dirname(program) } })).stdout);
    return ["claude", "codex"].map((name) => checks.find(({ check }) => check === name)?.level);
  };
  expect(await levels({})).toEqual(["fault", undefined]);
  expect(await levels({ provider: "codex" })).toEqual(["warning", "fault"]);
  const own = { provider: "codex", providers: { codex: { command: ["true"] } } };
  expect(await levels(own)).toEqual(["warning", undefined]);
});
