// `node test/temporal/record.mjs`, after a build, adds the histories of one run to histories.jsonl. Do so when the
// workflow learns something new. Keep the older ones: runs that were started with them may still be under way.
import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Client, Connection } from "@temporalio/client";
import { historyToJSON } from "@temporalio/common/proto-utils";
import { findTemporal, startServer, startWorker } from "../support/temporal-server.mjs";

const TEMPLATE = `
steps:
  - { id: long, run: "until test -e ../../go; do sleep 0.2; done" }
  - { id: flaky, run: "test -e tried || ! touch tried", retry: { max_attempts: 2, delay: 1s } }
  - { id: each, depends_on: flaky, for_each: '"a,b" | split: ","', run: [touch, "{{ item }}"] }
  - { id: agent, depends_on: each, prompt_template: Work, verify: "wfe commit && touch ../../go" }
  - { id: ok, depends_on: [agent, long], approval: Ship? }
`;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const root = realpathSync(mkdtempSync(join(tmpdir(), "wfe-record-")));
const server = await startServer(findTemporal(), { config: { "limit.historyCount.suggestContinueAsNew": 60 } });
const env = { PATH: process.env.PATH, HOME: root, TEMPORAL_ADDRESS: server.address };
const agent = { command: ["echo", '{"outcome": "completed", "summary": "done"}'] };
const settings = { provider: "agent", providers: { agent } };
const worker = await startWorker(join(root, "worker"), { env: { TEMPORAL_ADDRESS: server.address }, settings });

/** Nothing of this machine stays in a history, nor in its payloads. */
const plain = (text) => text.replaceAll(root, "/example").replaceAll(hostname(), "example");
const scrub = (key, value) =>
  key === "data" && typeof value === "string"
    ? Buffer.from(plain(`${Buffer.from(value, "base64")}`)).toString("base64")
    : value;

try {
  const cwd = join(root, "project");
  mkdirSync(cwd);
  writeFileSync(join(root, "recorded.yaml"), TEMPLATE);
  const run = (program, ...args) => promisify(execFile)(program, args, { cwd, env });
  const wfe = (...args) => run(process.execPath, here("../../dist/wfe.js"), ...args);
  await run(
    "sh",
    "-ec",
    "git init; git -c user.name=Test -c user.email=test@example.invalid commit --allow-empty -m Start; git init --bare ../remote",
  );
  const paused = await wfe("run", "../recorded.yaml", "--temporal", "--remote", "../remote", "--json").catch(
    (exit) => exit,
  );
  const { run_path } = JSON.parse(paused.stdout);
  await wfe("approve", run_path, "ok");
  const { workflow } = new Client({ connection: Connection.lazy({ address: server.address }) });
  const { workflowId } = JSON.parse(readFileSync(run_path, "utf8")).state.authority;
  await workflow.getHandle(workflowId).result();
  const lines = [];
  for (let runId; runId !== ""; ) {
    const history = await workflow.getHandle(workflowId, runId).fetchHistory();
    lines.unshift(`${plain(JSON.stringify(JSON.parse(historyToJSON(history)), scrub))}\n`);
    runId = history.events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  }
  appendFileSync(here("histories.jsonl"), lines.join(""));
} finally {
  await worker.stop();
  await server.stop();
  rmSync(root, { recursive: true, force: true });
}
