import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { isAlive, sandbox, until } from "../support/sandbox.ts";
import { endsOf, team, temporal, test } from "../support/temporal.ts";
import { startServer } from "../support/temporal-server.mjs";

test("a worker that is killed in a step and in a check loses no finished work, and no try is counted", async () => {
  const crew = team();
  const box = crew.client({ "log.txt": "" });
  box.template(
    "chain",
    `
    steps:
      - { id: first, run: echo first >> log.txt }
      - { id: cut, depends_on: first, prompt_template: Work }
      - id: checked
        depends_on: first
        prompt_template: Work
        verify: test -f checked.txt; test -e ${box.root}/checking || { touch ${box.root}/checking; sleep 100; }
      - { id: last, depends_on: [cut, checked], run: cat log.txt checked.txt }`,
  );
  crew.script({
    cut: [{ waitFor: "/never" }, { sh: "echo cut >> log.txt" }],
    checked: [{ sh: "echo checked > checked.txt" }],
  });
  const doomed = await crew.hire({ name: "a" });
  const run = await box.detach("chain");
  await until(() => box.exists(join(box.root, "checking")) && crew.callsOf("cut").length === 1);
  await doomed.stop("SIGKILL");
  await crew.hire({ name: "b" });
  const { steps } = await box.reaches(run, "completed");
  expect(steps.last.result).toBe("first\ncut\nchecked");
  expect(endsOf(run)).toMatchObject({
    first: ["completed"],
    cut: ["interrupted", "completed"],
    checked: ["interrupted", "completed"],
  });
  expect(steps.cut.attempts).toBe(1);
  expect(crew.callsOf("checked")).toHaveLength(1);
  const [orphan, again] = crew.callsOf("cut");
  expect(again.brief).toContain("was interrupted");
  expect(isAlive(orphan.pid)).toBe(false);
});

test("steps that end or go on while the server is down are not repeated, and a stopped worker hands its step over", async () => {
  const server = await startServer(temporal.program, { database: join(sandbox().root, "temporal.db") });
  onTestFinished(server.stop);
  const crew = team(server.address);
  const box = crew.client({ "a.txt": "" });
  box.template(
    "chain",
    `
    steps:
      - { id: first, prompt_template: Work }
      - { id: ends, depends_on: first, prompt_template: Work }
      - { id: lasts, depends_on: first, prompt_template: Work }
      - { id: last, depends_on: [ends, lasts], prompt_template: Work }`,
  );
  const gate = (name) => join(box.root, name);
  crew.script({
    ends: [{ sh: "touch ends", waitFor: gate("down") }],
    lasts: [{ sh: "touch lasts", waitFor: gate("up") }],
    last: [{ sh: "touch half", waitFor: "/never" }, { sh: "cat ends lasts half" }],
  });
  const worker = await crew.hire();
  const run = await box.detach("chain");
  await until(() => crew.calls().length === 3);
  await server.stop();
  box.write(gate("down"), "");
  // Longer than heartbeats may be missed: the server will have given both activities up.
  const [{ status, stderr }] = await Promise.all([box.wfe(["status", run]), sleep(12_000)]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringContaining("shown as it was last seen") });
  await server.start();
  await box.reaches(run, ({ steps }) => steps.ends.status === "completed");
  box.write(gate("up"), "");

  await until(() => box.exists(join(crew.callsOf("last")[0]?.cwd ?? "", "half")));
  await worker.stop();
  await crew.hire();
  await box.reaches(run, "completed");
  expect(endsOf(run)).toEqual({
    first: ["completed"],
    ends: ["completed"],
    lasts: ["completed"],
    last: ["interrupted", "completed"],
  });
  expect(crew.calls()).toHaveLength(5);
});
