import { spawn } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

/** Its `caffeinate` notes its pid and its arguments, and lives as long as the process that `-w` names. */
function mac(env = {}) {
  const box = sandbox({ NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, "like-macos.cjs"))}`, ...env });
  const script = `#!/bin/sh\necho $$ "$@" >> ${box.root}/awake\nwhile kill -0 $3; do sleep 0.1; done\n`;
  chmodSync(box.write("../bin/caffeinate", script), 0o755);
  box.env.PATH = `${box.root}/bin:${box.env.PATH}`;
  return box;
}

const steps = (box, ...list) => box.template("t", JSON.stringify({ steps: list }));
const pidIn = (box, file) => until(() => box.exists(file) && Number(box.read(file)));
const waitFor = (file) => `until [ -s ${file} ]; do sleep 0.05; done`;
/** Shell text that runs the script in a session of its own, as an agent's shell tool does. */
const inNewSession = (script) =>
  `node -e 'require("child_process").spawn("sh", ["-c", process.argv[1]], { detached: true, stdio: "ignore" }).unref()' '${script}'`;
const IDLE_NODE = `node -e "fs.writeFileSync(\\"node\\", String(process.pid)); setInterval(() => {}, 1000)"`;

test("a pause longer than the timeout does not end the step", async () => {
  const box = sandbox();
  steps(box, { id: "a", run: `echo $$ > pid; ${waitFor("go")}`, timeout: "3s", on_failure: "abort" });
  const { child, done } = box.start(["run", "t"]);
  const group = await pidIn(box, "pid");
  for (const pid of [child.pid, -group]) process.kill(pid, "SIGSTOP");
  await sleep(3200);
  box.write("go", "now");
  for (const pid of [child.pid, -group]) process.kill(pid, "SIGCONT");
  expect(await done).toMatchObject({ status: 0 });
});

describe.runIf(process.platform === "linux")("on a model of macOS", () => {
  test("one caffeinate serves all steps, and waits for the driver", async () => {
    const box = mac();
    steps(
      box,
      { id: "a", run: waitFor("../awake") },
      { id: "b", depends_on: "a", run: `echo $$ > pid; ${waitFor("go")}` },
    );
    const { child, done } = box.start(["run", "t"]);
    await pidIn(box, "pid");
    const [pid] = box.read("../awake").split(" ");
    expect(isAlive(pid)).toBe(true);
    box.write("go", "now");
    expect((await done).status).toBe(0);
    expect(box.read("../awake")).toBe(`${pid} -i -w ${child.pid}\n`);
  });

  test("a run does not need caffeinate", async () => {
    const box = mac();
    chmodSync(join(box.root, "bin/caffeinate"), 0o644);
    steps(box, { id: "a", run: "true" });
    expect((await box.wfe(["run", "t"])).status).toBe(0);
  });

  test("a shell that shows no mark is ended with the marked program that it would start again", async () => {
    const box = mac();
    const loop = inNewSession(`echo $$ > shell; while :; do ${IDLE_NODE}; done`);
    steps(box, { id: "a", run: `${loop}; ${waitFor("node")}; exit 1`, on_failure: "abort" });
    await box.wfe(["run", "t"]);
    expect([await pidIn(box, "shell"), await pidIn(box, "node")].filter(isAlive)).toEqual([]);
  });

  test("a daemon of the user's outlives the job that it ran with the step's mark", async () => {
    const box = mac();
    const script = `const timer = setInterval(() => {
      const WFE_ATTEMPT = fs.existsSync("job") && fs.readFileSync("job", "utf8").trim();
      if (!WFE_ATTEMPT) return;
      clearInterval(timer);
      child_process.spawn("sh", ["-c", process.argv[1]], { env: { ...process.env, WFE_ATTEMPT } });
    }, 20); setInterval(() => {}, 1000)`;
    const daemon = spawn("node", ["-e", script, `exec ${IDLE_NODE}`], {
      cwd: box.project,
      env: box.env,
      detached: true,
    });
    onTestFinished(() => void daemon.kill("SIGKILL"));
    steps(box, { id: "a", run: `echo $WFE_ATTEMPT > job; ${waitFor("node")}; exit 1`, on_failure: "abort" });
    await box.wfe(["run", "t"]);
    expect([await pidIn(box, "node"), daemon.pid].map(isAlive)).toEqual([false, true]);
  });

  test("after a driver's crash, what its dead shell left behind is ended", async () => {
    const box = mac();
    steps(box, { id: "a", run: `sleep 600 & echo $! > left; echo $$ > shell; ${waitFor("go")}` });
    const { child, done } = box.start(["run", "t"]);
    const [left, shell] = [await pidIn(box, "left"), await pidIn(box, "shell")];
    const [{ path }] = await box.json(["check"]);
    await until(() =>
      box.read(path.replace(/(run_[^/]*)\.json$/, ".wfe/$1/journal.jsonl")).includes(`"pid":${shell},`),
    );
    child.kill("SIGKILL");
    await done;
    box.write("go", "now");
    await until(() => !isAlive(shell));
    expect(isAlive(left)).toBe(true);
    await box.wfe(["cancel", path]);
    expect(isAlive(left)).toBe(false);
  });

  test("a wait beside a Claude Code agent asks ps about it once a second at most", async () => {
    const box = mac({ CLAUDE_PID: String(process.pid), WFE_WAIT_SECONDS: "0" });
    steps(box, { id: "agent", prompt_template: "x" }, { id: "build", run: waitFor("go") });
    const { run_path } = await box.json(["session", "start", "t"]);
    const [MAC_PS_LOG, began] = [join(box.root, "ps.log"), Date.now()];
    const view = await box.json(["session", "next", run_path], { env: { MAC_PS_LOG, WFE_WAIT_SECONDS: "1" } });
    expect(view.running).toContain("agent");
    const calls = box
      .read(MAC_PS_LOG)
      .split("\n")
      .filter((line) => line.startsWith(`-p ${process.pid} `));
    expect(calls.length).toBeGreaterThan(0);
    expect(calls.length).toBeLessThanOrEqual(1 + (Date.now() - began) / 1000);
  });

  test.each(["refused", "failing"])("where ps is %s, a run completes and leaves no process", async (MAC_PS) => {
    const box = mac({ MAC_PS });
    steps(
      box,
      { id: "a", run: "echo once >> ran; sleep 600 >/dev/null 2>&1 & echo $! > left" },
      { id: "slow", run: "echo $$ > slow; exec sleep 600", timeout: "1s", on_failure: "skip" },
    );
    expect(await box.json(["session", "start", "t"])).toMatchObject({ status: "completed" });
    expect(box.read("ran")).toBe("once\n");
    expect([await pidIn(box, "left"), await pidIn(box, "slow")].filter(isAlive)).toEqual([]);
  });

  test.each([
    ["the dispatch", "refused", ""],
    ["a later command", "", "refused"],
    ["both", "failing", "failing"],
  ])("without ps at %s, Claude Code's agent keeps its step until Claude Code is gone", async (_, first, later) => {
    const claude = spawn("sleep", ["600"]);
    onTestFinished(() => void claude.kill());
    const box = mac({ CLAUDE_PID: String(claude.pid) });
    steps(box, { id: "a", prompt_template: "x" });
    const { run_path } = await box.json(["session", "start", "t"], { env: { MAC_PS: first } });
    const next = () => box.json(["session", "next", run_path], { env: { MAC_PS: later } });
    expect(await next()).toMatchObject({ dispatch: [], running: ["a"] });
    await new Promise((gone) => claude.on("exit", gone).kill());
    expect((await next()).dispatch).toMatchObject([{ id: "a" }]);
  });
});
