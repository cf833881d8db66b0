// `node bench/temporal.mjs [scaling] [items] [tree]`, after a build, prints the Temporal figures of docs/performance.md.
// The server is the development one with its state in memory, on this machine, as are the workers and the remote.
import { execFile } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client, Connection } from "@temporalio/client";
import { findTemporal, startServer, startWorker } from "../test/support/temporal-server.mjs";
import { sandbox, WFE } from "./measure.mjs";

const [JOBS, SLEEP_SECONDS, ROUNDS, ITEMS] = [4, 3, 12, 2000];
const TREE_ITEMS = Number(process.env.TREE_ITEMS ?? 300);

const server = await startServer(findTemporal());
const { workflow } = new Client({ connection: Connection.lazy({ address: server.address }) });
let queues = 0;

async function withWorkers(count, work) {
  const box = sandbox();
  const env = {
    TEMPORAL_ADDRESS: server.address,
    TEMPORAL_TASK_QUEUE: `bench-${++queues}`,
    GIT_CEILING_DIRECTORIES: box.root,
  };
  const hired = Array.from({ length: count }, (_, at) =>
    startWorker(join(box.root, `worker-${at}`), { env, jobs: JOBS }),
  );
  const workers = await Promise.all(hired);
  const options = { cwd: box.cwd, env: { ...env, PATH: process.env.PATH, HOME: box.root }, maxBuffer: 1 << 30 };
  /** Runs a step for each item, to the end. The time is from the first one's start to the last one's end. */
  async function forEach(items, step, more = []) {
    const list = { id: "list", run: `echo "[$(seq -s, ${items})]"`, output_schema: { type: "array" } };
    const each = { id: "each", depends_on: "list", for_each: "steps.list.data", ...step };
    writeFileSync(join(box.root, "bench.yaml"), JSON.stringify({ steps: [list, each, ...more] }));
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [WFE, "run", "../bench.yaml", "--temporal", "--json"],
      options,
    );
    const { run_path, steps } = JSON.parse(stdout);
    const { state } = JSON.parse(readFileSync(run_path, "utf8"));
    const instances = state.steps.filter(([id]) => id.startsWith("each[")).map(([, progress]) => progress);
    if (instances.filter(({ phase, tries }) => phase === "completed" && tries === 1).length !== items)
      throw new Error("Not every item completed at its first try.");
    const ms =
      Math.max(...instances.map(({ endedAt }) => endedAt)) - Math.min(...instances.map(({ startedAt }) => startedAt));
    return { steps, authority: state.authority, seconds: ms / 1000, rate: (1000 * items) / ms };
  }
  return work({ box, workers, forEach }).finally(() => Promise.all(workers.map((worker) => worker.stop())));
}

async function historyOf({ workflowId }) {
  const sum = { executions: 0, events: 0, bytes: 0, longest: 0 };
  for await (const { runId } of workflow.list({ query: `WorkflowId = "${workflowId}"` })) {
    const { historyLength, historySize } = await workflow.getHandle(workflowId, runId).describe();
    sum.executions += 1;
    sum.events += historyLength;
    sum.bytes += historySize;
    sum.longest = Math.max(sum.longest, historyLength);
  }
  return sum;
}

const row = (work, measured) => console.log(`| ${work} | ${measured} |`);

function peakMemory(workers) {
  const peaks = workers.map(({ pid }) => /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024);
  return `${Math.max(...peaks).toFixed(0)} MB`;
}

/** Of the workers, and of all that they ran. Unlike the rate, it hardly depends on what else the machine is doing. */
function cpuMs(workers) {
  const stats = workers.map(({ pid }) => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" "));
  const sumOf = (at) => 10 * stats.reduce((sum, fields) => sum + Number(fields[at]) + Number(fields[at + 1]), 0);
  return { own: sumOf(11), children: sumOf(13) };
}

async function rowsOf(work, items, { seconds, rate, authority }, workers) {
  const { executions, events, bytes, longest } = await historyOf(authority);
  const each = `${(events / items).toFixed(1)} events and ${(bytes / items / 1000).toFixed(1)} KB a step`;
  row(work, `${seconds.toFixed(0)} s, ${rate.toFixed(1)} steps/s`);
  row("… its history", `${each}; ${executions} executions, the longest of ${longest} events`);
  if (process.platform !== "linux") return;
  const { own, children } = cpuMs(workers);
  const cpu = `${((own + children) / items).toFixed(0)} ms of CPU a step, ${(children / items).toFixed(0)} of them in git and the command`;
  row("… its workers", `${cpu}; at most ${peakMemory(workers)} each`);
}

/** Has git log each of its processes on the workers. Returns a function that counts them by command. */
function traceGit(box, workers) {
  const trace = box.write("git-trace", "");
  for (const { home } of workers) appendFileSync(join(home, ".gitconfig"), `[trace2]\nnormalTarget = ${trace}\n`);
  return () => {
    const counts = new Map();
    for (const [, name] of readFileSync(trace, "utf8").matchAll(/ cmd_name (\S+)/g))
      counts.set(name, (counts.get(name) ?? 0) + 1);
    return [...counts].sort(([, a], [, b]) => b - a);
  };
}

const PARTS = {
  async scaling() {
    const rates = [];
    for (const count of [1, 4]) {
      const { rate } = await withWorkers(count, ({ forEach }) =>
        forEach(count * JOBS * ROUNDS, { run: `sleep ${SLEEP_SECONDS}` }),
      );
      row(`Steps that sleep ${SLEEP_SECONDS} s, on ${count} × ${JOBS} jobs`, `${rate.toFixed(2)} steps/s`);
      rates.push(rate);
    }
    row("Four workers against four times one (target 0.8)", (rates[1] / rates[0] / 4).toFixed(2));
  },
  items: () =>
    withWorkers(2, async ({ workers, forEach }) => {
      const big = { id: "big", depends_on: "each", run: "head -c 3750000 /dev/urandom | base64 | tr -d '\\n'" };
      const size = {
        id: "size",
        depends_on: "big",
        run: ["echo", "{{ steps.big.result | size }} {{ steps.each.results | size }}"],
      };
      const done = await forEach(ITEMS, { run: ["echo", "{{ item }}"] }, [big, size]);
      if (done.steps.size.result !== `5000000 ${ITEMS}`)
        throw new Error(`The last step saw ${done.steps.size.result}.`);
      await rowsOf(`${ITEMS} items that only \`echo\`, then a 5 MB result, on 2 workers`, ITEMS, done, workers);
    }),
  tree: () =>
    withWorkers(2, async ({ box, workers, forEach }) => {
      for (let at = 1; at <= ITEMS; at++) box.write(`project/src/${at}.txt`, `old ${at}\n`);
      const commit = "git -c user.name=Bench -c user.email=bench@example.invalid commit -qm Start";
      box.run("sh", [
        "-ec",
        `git init -q; git add .; ${commit}; git init -q --bare ../remote; git remote add origin ../remote`,
      ]);
      const countGit = traceGit(box, workers);
      const done = await forEach(TREE_ITEMS, { env: { N: "{{ item }}" }, run: 'echo "new $N" > "src/$N.txt"' });
      const { stdout } = box.run("git", ["-C", "../remote", "grep", "-l", "new", done.authority.tree.branch]);
      if (stdout.trimEnd().split("\n").length !== TREE_ITEMS) throw new Error("The branch lacks some of the work.");
      await rowsOf(
        `${TREE_ITEMS} items that each change one of ${ITEMS} files, on 2 workers`,
        TREE_ITEMS,
        done,
        workers,
      );
      const counts = countGit();
      const perStep = (count) => (count / TREE_ITEMS).toFixed(1);
      const most = counts.filter(([, count]) => count >= TREE_ITEMS / 5).map(([name, n]) => `${name} ${perStep(n)}`);
      row("… its git processes", `${perStep(counts.reduce((sum, [, n]) => sum + n, 0))} a step: ${most.join(", ")}`);
    }),
};

try {
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0].toFixed(1)}\n`);
  console.log("| Work | Measured |\n|---|---|");
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[name]();
} finally {
  await server.stop();
}
