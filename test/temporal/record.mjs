// `node test/temporal/record.mjs`, after a build, adds the histories of one run to histories.jsonl. Do so when the
// workflow learns something new. Keep the older ones: runs that were started with them may still be under way.
import { execFile } from "node:child_process";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Client, Connection } from "@temporalio/client";
import { historyToJSON } from "@temporalio/common/proto-utils";
import { findTemporal, startServer, startWorker } from "../support/temporal-server.mjs";

const TEMPLATE = `
inputs: [{ name: target, default: typo }]
steps:
  - { id: long, run: "until test -e ../../go; do sleep 0.2; done" }
  - { id: flaky, run: "test -e tried || ! touch tried", retry: { max_attempts: 2, delay: 1s } }
  - { id: each, depends_on: flaky, for_each: '"a,b" | split: ","', run: [touch, "{{ item }}"] }
  - { id: agent, depends_on: each, prompt_template: Work, verify: "wfe commit && touch ../../go" }
  - { id: clash, for_each: '"a,b" | split: ","', isolate: true, run: "echo $WFE_STEP | tee -a log ../../met; until test $(wc -l < ../../met) -gt 1; do sleep 0.2; done" }
  - { id: held, isolate: hold, writes: ["{{ target }}", held], run: touch held }
  - { id: picked, isolate: hold, run: touch picked }
  - { id: pick, depends_on: picked, run: wfe merge "$WFE_RUN" picked }
  - { id: ok, depends_on: [agent, long, clash, held, pick], approval: Ship?, choices: [staging, "{{ target }}"] }
`;
/** Speaks ACP, so that it has a conversation. It asks in a new one, and in a loaded one it works until it has been told. */
const AGENT = `
const { existsSync, writeFileSync } = require("node:fs");
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const [sessionId, root] = ["conversation", process.argv[1]];
let outcome = "question";
require("node:readline").createInterface(process.stdin).on("line", async (line) => {
  const { id, method } = JSON.parse(line);
  if (method === "session/load") outcome = "completed";
  if (method === "session/prompt") {
    if (outcome === "completed") writeFileSync(root + "/working", "");
    while (outcome === "completed" && !existsSync(root + "/told")) await new Promise((go) => setTimeout(go, 100));
    const content = { type: "text", text: JSON.stringify({ outcome, summary: "Which API" }) };
    send({ method: "session/update", params: { sessionId, update: { sessionUpdate: "agent_message_chunk", content } } });
  }
  send({ id, result: { protocolVersion: 1, agentCapabilities: { loadSession: true }, sessionId, stopReason: "end_turn" } });
});
`;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const root = realpathSync(mkdtempSync(join(tmpdir(), "wfe-record-")));
const server = await startServer(findTemporal(), { config: { "limit.historyCount.suggestContinueAsNew": 60 } });
const env = { PATH: process.env.PATH, HOME: root, TEMPORAL_ADDRESS: server.address };
const agent = { acp: [process.execPath, "-e", AGENT, root] };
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
  const flags = ["--temporal", "--remote", "../remote", "--detach", "--json"];
  const { run_path } = JSON.parse((await wfe("run", "../recorded.yaml", ...flags)).stdout);
  const untilAsked = async (step) => {
    while (!JSON.parse((await wfe("status", run_path)).stdout).steps[step].question_id) await sleep(1000);
  };
  await untilAsked("agent");
  await wfe("pause", run_path);
  await wfe("answer", run_path, "agent", "The new one");
  await wfe("resume", run_path, "target=production", "--detach");
  while (!existsSync(join(root, "working"))) await sleep(100);
  await wfe("tell", run_path, "Keep the old one too");
  writeFileSync(join(root, "told"), "");
  await untilAsked("ok");
  await wfe("merge", run_path, "held");
  await wfe("answer", run_path, "ok", "production");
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
