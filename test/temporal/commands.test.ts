import { cpSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Client, Connection } from "@temporalio/client";
import { beforeAll, expect } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { isAlive, until } from "../support/sandbox.ts";
import { authorityOf, endsOf, team, temporal, test } from "../support/temporal.ts";

const KEY = "sk-only-on-the-worker-12345";
const crew = team();
let worker: { home: string };
beforeAll(async () => {
  const notify = ["sh", "-c", "cat >> $HOME/notified"];
  worker = temporal && (await crew.hire({ env: { MODEL_API_KEY: KEY }, settings: { notify } }));
});

const server = () => new Client({ connection: Connection.lazy({ address: temporal.address }) });

/** The histories of all the executions of a run's workflow, the first one first. */
async function historiesOf(run) {
  const { workflowId } = authorityOf(run);
  const histories = [];
  for (let runId: string | undefined; runId !== ""; ) {
    const { events } = await server().workflow.getHandle(workflowId, runId).fetchHistory();
    histories.unshift(events);
    runId = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  }
  return histories;
}

const payloadsIn = (value) =>
  value instanceof Uint8Array
    ? [Buffer.from(value)]
    : Object.values(typeof value === "object" ? (value ?? {}) : {}).flatMap(payloadsIn);

test("the client leaves, and status, runs, show, logs and approve still reach the run", async () => {
  const box = crew.client();
  box.template(
    "release",
    `
    steps:
      - { id: build, prompt_template: Build it }
      - { id: ok, depends_on: build, approval: Ship? }
      - { id: ship, depends_on: ok, run: echo shipped }`,
  );
  crew.script({ build: [{ sh: "echo compiling", waitFor: join(box.root, "go") }] });
  const run = await box.detach("release");
  expect(await box.reaches(run, ({ steps }) => steps.build.status === "running")).toMatchObject({ active: true });
  await until(async () => (await box.wfe(["logs", run, "build"])).stdout.includes("compiling"));
  expect((await box.wfe(["approve", run, "ok"])).status).toBe(1);
  expect((await box.wfe(["update", run, "build", "completed"])).stderr).toContain("only mirror it");
  box.write(join(box.root, "go"), "");
  await box.reaches(run, "paused");
  expect((await box.wfe(["show", run, "build"])).stdout).toContain("build done");
  expect(box.read(join(box.home, "workflows/runs/.wfe", basename(run, ".json"), "1.brief.md"))).toContain("Build it");

  // A colleague has only the run file.
  const other = crew.client();
  const copy = join(other.home, "workflows/runs", basename(run));
  cpSync(run, copy);
  expect(await other.wfe(["approve", copy, "ok", "fine"])).toMatchObject({ status: 0 });
  await other.reaches(copy, "completed");
  expect(endsOf(copy)).toEqual({ build: ["completed"], ok: ["completed"], ship: ["completed"] });
  expect((await other.wfe(["logs", copy, "build"])).stdout).toContain("compiling");

  expect(await box.json(["runs", "--json"])).toMatchObject([{ status: "completed" }]);
  const file = join(worker.home, "notified");
  const notified = () => box.exists(file) && box.read(file).match(/(?<="event":")\w+/g);
  await until(() => notified()?.length === 2);
  expect(notified()).toEqual(["approval", "completed"]);
});

test("cancel ends the processes on the worker, and --from starts the cancelled run again", async () => {
  const box = crew.client();
  box.template("slow", "steps: [{ id: first, run: echo 1 }, { id: work, depends_on: first, prompt_template: Work }]");
  crew.script({ work: [{ waitFor: "/never" }, {}] });
  const run = await box.detach("slow");
  const [{ pid }] = await until(() => crew.calls().length > 0 && crew.calls());
  expect(await box.json(["cancel", run, "--json"])).toMatchObject({ status: "failed" });
  await until(() => !isAlive(pid));
  await server().workflow.getHandle(authorityOf(run).workflowId).result();
  expect((await box.wfe(["resume", run])).status).toBe(1);
  expect(await outcomeOf(box, ["resume", run, "--from", "work"])).toMatchObject({ exit: 0 });
  expect(endsOf(run)).toEqual({ first: ["completed"], work: ["completed"] });
});

test("a terminated workflow is named as such, and a resume goes on from its last state", async () => {
  const box = crew.client();
  box.template("slow", "steps: [{ id: first, run: echo 1 }, { id: work, depends_on: first, prompt_template: Work }]");
  crew.script({ work: [{ waitFor: "/never" }, {}] });
  const run = await box.detach("slow");
  const [{ pid }] = await until(() => crew.calls().length > 0 && crew.calls());
  await server().workflow.getHandle(authorityOf(run).workflowId).terminate();
  expect((await box.wfe(["status", run])).stderr).toContain("was terminated");
  expect(await outcomeOf(box, ["resume", run])).toMatchObject({ exit: 0 });
  expect(endsOf(run)).toEqual({ first: ["completed"], work: ["interrupted", "completed"] });
  await until(() => !isAlive(pid));
});

const BIG = `
  inputs: [{ name: text }]
  steps:
    - { id: big, run: "head -c 3750000 /dev/urandom | base64 | tr -d '\\\\n'" }
    - { id: size, depends_on: big, run: [echo, "{{ steps.big.result | size }} {{ text | size }}"] }`;

test.for([
  { where: "the remote", files: { "a.txt": "a\n" } },
  { where: "the server, outside git", files: undefined },
])("a 5 MB result and a 3 MB input go through $where, and never through the run's history", async ({ files }) => {
  const box = crew.client(files);
  box.template("big", BIG);
  const input = box.write(
    join(box.root, "input.txt"),
    Array.from({ length: 300_000 }, (_, at) => `${at}`.padEnd(10)).join(""),
  );
  const { steps, exit, stderr, run_path } = await outcomeOf(box, [
    "run",
    "big",
    "--temporal",
    "--input-file",
    `text=${input}`,
  ]);
  expect(exit, stderr).toBe(0);
  expect(steps.size.result).toBe("5000000 3000000");
  expect(steps.big.result).toHaveLength(5_000_000);
  expect(Math.max(...payloadsIn(await historiesOf(run_path)).map(({ length }) => length))).toBeLessThan(140_000);
});

test("a long run continues as new while a step is under way, and no step is repeated", async () => {
  const box = crew.client();
  box.template(
    "many",
    `
    inputs: [{ name: items }]
    steps:
      - { id: long, prompt_template: Wait }
      - { id: each, for_each: items, run: [echo, "{{ item }}"] }
      - { id: release, depends_on: each, run: [touch, "${box.root}/go"] }`,
  );
  crew.script({ long: [{ waitFor: join(box.root, "go") }] });
  const items = Array.from({ length: 60 }, (_, at) => at);
  const { steps, exit, run_path } = await outcomeOf(box, [
    "run",
    "many",
    "--temporal",
    `items=${JSON.stringify(items)}`,
  ]);
  expect(exit).toBe(0);
  expect(steps.each.result).toBe(items.join("\n\n"));
  expect(Object.values(endsOf(run_path))).toEqual(Array(63).fill(["completed"]));
  expect((await historiesOf(run_path)).length).toBeGreaterThan(2);
});

test("a worker's key reaches its steps, and neither the history nor the client", async () => {
  const box = crew.client();
  box.template(
    "leak",
    `
    steps:
      - { id: leak, env: { DIR: "{{ run.dir }}" }, run: 'echo "key $MODEL_API_KEY" | tee "$DIR/key"' }
      - { id: large, depends_on: leak, run: [sh, -c, 'echo "$0"; seq 9000', "{{ steps.leak.result }}"] }
      - { id: use, depends_on: large, run: [sh, -c, 'printf %.16s "$0"', "{{ steps.large.result }}"] }`,
  );
  const { steps, run_path } = await outcomeOf(box, ["run", "leak", "--temporal"]);
  expect([steps.leak.result, steps.use.result]).toEqual(["key ***", `key ${KEY.slice(0, 12)}`]);
  const stored = payloadsIn(await historiesOf(run_path)).join("");
  const inlined = [...stored.matchAll(/inline:([\w+/=]+)/g)].map(
    ([, ref]) => `${gunzipSync(Buffer.from(ref, "base64"))}`,
  );
  expect(inlined).toContain("key ***\n");
  expect(stored + inlined.join("")).not.toContain(KEY);
  const folder = join(box.home, "workflows/runs/.wfe", basename(run_path, ".json"));
  expect([box.read(join(folder, "1.log")), box.read(join(folder, "scratch/key"))]).toEqual(["key ***\n", "key ***\n"]);
});

test.for([
  {
    fault: "a namespace that the server lacks",
    env: { TEMPORAL_NAMESPACE: "nope" },
    says: /namespace nope.*cannot be used/,
  },
  { fault: "a nested template with a cwd", step: "workflow: elsewhere", says: /a cwd of its own/ },
  { fault: "a remote that does not exist", args: ["--remote", "upstream"], says: /none named "upstream"/ },
  {
    fault: "a login in the remote's URL",
    args: ["--remote", "https://me:pw@example.invalid/r"],
    says: /holds a login/,
  },
])("$fault is named, and leaves no run", async ({ env, args = [], step = "run: echo 1", says }) => {
  const box = crew.client({ "a.txt": "a\n" });
  box.template("one", `steps: [{ id: one, ${step} }]`);
  box.template("elsewhere", "{ cwd: /, steps: [{ id: list, run: ls }] }");
  expect(await box.wfe(["run", "one", "--temporal", ...args], { env })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(says),
  });
  expect(readdirSync(join(box.home, "workflows/runs"))).toEqual([".wfe"]);
});

test("with --wait, the client stays through a usage limit and sees the run end", async () => {
  const box = crew.client();
  box.template("limited", "steps: [{ id: limited, prompt_template: x }]");
  crew.script({ limited: [{ exit: 75 }, {}] });
  const outcome = await outcomeOf(box, ["run", "limited", "--temporal", "--wait"]);
  expect(outcome).toMatchObject({ exit: 0, steps: { limited: { attempts: 1 } } });
  expect(crew.callsOf("limited")).toHaveLength(2);
});
