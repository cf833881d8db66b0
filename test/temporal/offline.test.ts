// What needs no server.
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { historyFromJSON } from "@temporalio/common/proto-utils";
import { bundleWorkflowCode, DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { JobSlots } from "../../src/drivers/temporal/worker/job-slots.ts";
import { repositoryAt } from "../../src/workspace/find-repository.ts";
import { mergeAcrossRenames } from "../../src/workspace/merge-renames.ts";
import { openWorkspace } from "../../src/workspace/run-objects.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

test("recorded histories replay against the workflow as it is now, and an altered one does not", async () => {
  const logger = new DefaultLogger("ERROR", () => {});
  Runtime.install({ logger, telemetryOptions: { logging: { filter: "OFF" } } });
  const workflowBundle = await bundleWorkflowCode({ workflowsPath: join(ROOT, "dist/temporal-workflows.js"), logger });
  const recorded = readFileSync(join(__dirname, "histories.jsonl"), "utf8").trimEnd().split("\n");
  const altered = recorded[0].replace('"name":"merge"', '"name":"open"');
  const histories = [...recorded, altered].map((line, at) => ({
    workflowId: `${at}`,
    history: historyFromJSON(JSON.parse(line)),
  }));
  const faults = [];
  for await (const { error } of Worker.runReplayHistories({ workflowBundle }, histories)) faults.push(error?.name);
  expect(faults).toEqual([...recorded.map(() => undefined), "DeterminismViolationError"]);
});

test("without Temporal's SDK, run --temporal and worker say what to install", () => {
  const box = sandbox();
  // Files come and go in the cache while other tests run.
  const filter = (path) => !path.endsWith("dist/cache");
  cpSync(join(ROOT, "dist"), join(box.root, "package/dist"), { recursive: true, filter });
  for (const args of [["run", "fix-chain", "task=x", "--temporal"], ["worker"]]) {
    const { status, stderr } = spawnSync(process.execPath, [join(box.root, "package/dist/wfe.js"), ...args], {
      env: box.env,
    });
    expect([status, `${stderr}`]).toEqual([1, expect.stringContaining("npm install -g @temporalio/client@1.28")]);
  }
});

test("attempts from both of a worker's queues share its jobs in order of arrival, and a stopped one gives its offer back", async () => {
  const [jobs, stop] = [new JobSlots(1), new AbortController()];
  let finish: () => void;
  const finished = new Promise<void>((resolve) => {
    finish = resolve;
  });
  const begun = [];
  const use = (name, signal = new AbortController().signal) =>
    jobs.use(signal, async () => {
      begun.push(name);
      await finished;
      return name;
    });
  const attempts = [use("a"), use("stopped", stop.signal), use("b"), use("c")];
  stop.abort();
  expect([await attempts[1], begun]).toEqual([null, ["a"]]);
  finish();
  await Promise.all(attempts);
  expect([await use("d"), begun]).toEqual(["d", ["a", "b", "c", "d"]]);
});

test("two steps may rename a file alike, but a rename conflicts with a deletion or with another name", async () => {
  const box = sandbox();
  box.repository({ "a.txt": "1\n2\n3\n4\n5\n6\n" });
  const treeAfter = (...args) => {
    box.git(["reset", "--hard"]);
    box.git(args);
    return box.git(["write-tree"]);
  };
  const [toB, toC] = ["b.txt", "c.txt"].map((name) => treeAfter("mv", "a.txt", name));
  const deleted = treeAfter("rm", "a.txt");
  const workspace = openWorkspace(repositoryAt(box.project), {
    runFolder: join(box.root, "run"),
    runsFolder: box.root,
  });
  expect(await mergeAcrossRenames(workspace, "HEAD", toB, toB)).toEqual({ tree: toB, conflicts: [] });
  for (const other of [toC, deleted])
    expect((await mergeAcrossRenames(workspace, "HEAD", toB, other)).conflicts).toEqual(["a.txt"]);
});
