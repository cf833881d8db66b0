// What needs no server.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { historyFromJSON } from "@temporalio/common/proto-utils";
import { bundleWorkflowCode, DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { JobSlots } from "../../src/drivers/temporal/worker/job-slots.ts";
import { repositoryAt } from "../../src/workspace/find-repository.ts";
import { mergeAcrossRenames } from "../../src/workspace/merge-renames.ts";
import { GitRemote, openBareRepository } from "../../src/workspace/remote.ts";
import { openWorkspace } from "../../src/workspace/run-objects.ts";
import { WorkerClone } from "../../src/workspace/worker-clone.ts";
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

test("two clones that take turns hand each other exactly the files that their steps leave", async () => {
  const box = sandbox();
  box.repository({ "a.txt": "old\n", "dir/b.txt": "b\n", "built.js": "1\n" });
  box.write(".gitignore", "built.js\n");
  const cache = openBareRepository(join(box.root, "cache.git"));
  await cache.mutex.runExclusive(async () => box.git(["push", cache.workspace.root, "HEAD:refs/heads/main"]));
  box.git(["init", "--bare", join(box.root, "remote.git")]);
  const remote = new GitRemote(join(box.root, "remote.git"), "run", cache);
  const folders = { runFolder: join(box.home, "runs/.wfe/run"), runsFolder: join(box.home, "runs") };
  const [head, tree] = ["HEAD", "HEAD^{tree}"].map((name) => box.git(["rev-parse", name]));
  const clones = ["one", "two"].map((name) => new WorkerClone(join(box.root, name)));
  const sh = ({ root }, script) => execFileSync("sh", ["-ec", script], { cwd: root, env: box.env, encoding: "utf8" });
  const LOOK = "git status --short; git diff";
  let state = { head, index: tree, tree };
  await clones[0].restore(remote, state, "wfe/run");
  for (const script of [
    "echo new > a.txt; echo built.js > .gitignore",
    "echo NEW > a.txt; chmod +x a.txt; ln -s a.txt link; rm built.js",
    // Git ignores this file, but it is tracked.
    "echo 2 > built.js",
    "rm -r dir; echo file > dir",
    "git add dir; echo more >> dir",
    "rm link; mkdir link; echo c > link/c.txt",
  ]) {
    sh(clones[0], script);
    state = await clones[0].capture(remote, state, folders, []);
    await clones[1].restore(remote, state, "wfe/run");
    expect(sh(clones[1], LOOK), script).toBe(sh(clones[0], LOOK));
    clones.reverse();
  }
  expect(await clones[0].capture(remote, state, folders, [])).toBeUndefined();
  expect(box.git(["show", `${state.tree}:link/c.txt`], remote.url)).toBe("c");
});
