// The real Claude Code with its Bash sandbox on, which on Linux is bubblewrap.
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { claudeTurn } from "../support/agent-clis.ts";
import { sandbox, until, WFE } from "../support/sandbox.ts";
import { installed } from "./conversation.ts";
import { mainConversation, report, THE_END } from "./scripted-model.ts";

const { bash } = claudeTurn;
const SANDBOX = ["--settings", JSON.stringify({ sandbox: { enabled: true, failIfUnavailable: true } })];

const FLOW = `
  steps:
    - { id: build, run: 'sleep 1; echo "build $SANDBOX_RUNTIME" >> count' }
    - { id: look, depends_on: build, access: read, prompt_template: Look }
    - { id: linger, depends_on: build, access: read, prompt_template: Linger }
    - { id: fix, depends_on: [look, linger], prompt_template: Fix, verify: 'echo "verify $SANDBOX_RUNTIME" >> count' }`;

async function runInSandbox(...installFlags) {
  const stage = await installed({}, ...installFlags);
  stage.box.template("flow", FLOW);
  stage.box.env.WFE_WAIT_SECONDS = "0";
  stage.steps.look = () => [report("completed", "Seen")];
  stage.steps.linger = () => [bash("git status --short"), report("completed", "Seen")];
  stage.main = mainConversation(() => [bash("wfe session start flow")]);
  return { ...stage, ...(await stage.ask("run workflow flow", ...SANDBOX).done) };
}

test("where the sandbox keeps wfe from its folder, the run is refused before any work, with the setting", async () => {
  const { box, mainHeard } = await runInSandbox();
  expect(mainHeard()).toMatch(/sandbox\.filesystem\.allowWrite.*wfe install --allow-home/);
  expect(box.exists("count")).toBe(false);
});

test("after install --allow-home the run completes, and each command runs once, inside the sandbox", async () => {
  const { box, output } = await runInSandbox("--allow-home");
  expect(output).toContain(`${THE_END}: completed`);
  expect(box.read("count")).toBe("build 1\nverify 1\n");
});

test.each([
  ["after install --allow-home", ["--allow-home"]],
  ["with only <home> allowed", []],
])("%s, wfe commit passes the repository's hook in the sandbox, beside the user's large files", async (_, flags) => {
  const stage = await installed({}, ...flags);
  const { box } = stage;
  box.template("flow", "steps: [{ id: fix, access: edit, prompt_template: Fix, verify: [wfe, commit] }]");
  chmodSync(box.write(".git/hooks/commit-msg", '#!/bin/sh\necho "\nSandboxed: $SANDBOX_RUNTIME" >> "$1"'), 0o755);
  box.write("sum.js", "// The user's line\n");
  box.write("video.bin", randomBytes(3 * 2 ** 20));
  stage.steps.fix = () => {
    // The hook that takes the report stores this outside <home>, where the sandbox may be unable to write.
    box.write("scan.bin", randomBytes(3 * 2 ** 20));
    return [claudeTurn.write(join(box.project, "new.js"), "x\n"), report("completed", "Add a file")];
  };
  stage.main = mainConversation(() => [bash("wfe session start flow")]);
  const settings = { sandbox: { enabled: true, failIfUnavailable: true, filesystem: { allowWrite: [box.home] } } };

  const { output } = await stage.ask("run workflow flow", "--settings", JSON.stringify(settings)).done;

  expect(output, stage.mainHeard().slice(-2500)).toContain(`${THE_END}: completed`);
  expect(stage.mainHeard()).not.toContain("No checkpoint");
  expect(box.git(["show", "--name-only", "--format=%B"])).toBe("Add a file\n\nSandboxed: 1\n\n\nnew.js");
  expect(box.git(["status", "--porcelain"])).toBe(" M sum.js\n?? scan.bin\n?? video.bin");
  const { changed, outside } = await box.json(["show", "flow", "--json"]);
  expect({ changed, outside }).toEqual({ changed: ["new.js"], outside: ["scan.bin"] });
});

test("the placeholders of another agent's command do not fail a read step, and a real file of that name does", async () => {
  const box = sandbox();
  box.repository();
  box.write("notes.txt", "The user's own work");
  box.template("flow", "steps: [{ id: look, access: read, prompt_template: Look }]");
  const statusAfter = async (change) => {
    const { dispatch } = await box.json(["session", "start", "flow"]);
    change();
    return (await box.json(["session", "report", dispatch[0].ticket, "completed", "ok"])).status;
  };
  const placeholders = () => {
    for (const name of [".bashrc", "sub/.mcp.json", ".claude/agents"]) chmodSync(box.write(name, ""), 0o444);
  };
  expect(await statusAfter(placeholders)).toBe("completed");
  expect(await statusAfter(() => box.write(".claude/settings.json", "{}"))).toBe("failed");
  expect(await statusAfter(() => box.write(".idea/modules.xml", "<x/>"))).toBe("failed");
});

test.runIf(process.platform === "linux")(
  "a command that cannot see a live driver leaves its attempts alone",
  async () => {
    const box = sandbox({ CLAUDE_PID: String(process.pid), WFE_WAIT_SECONDS: "0" });
    const waits = "run: 'echo x >> count; until [ -e gate ]; do sleep 0.05; done'";
    box.template("driven", `steps: [{ id: wait, ${waits} }]`);
    box.template("talk", "steps: [{ id: agent, prompt_template: Work }]");
    const driver = box.start(["run", "driven"]);
    await box.json(["session", "start", "talk"]);
    await until(() => box.exists("count"));

    const unshared = ["--unshare-pid", "--bind", "/", "/", "--proc", "/proc", "--dev", "/dev", process.execPath, WFE];
    for (const run of ["driven", "talk"]) {
      const { stdout } = await promisify(execFile)("bwrap", [...unshared, "next", run], { env: box.env });
      expect(JSON.parse(stdout)).toEqual([]);
    }
    box.write("gate", "");
    expect((await driver.done).status).toBe(0);
    expect(box.read(join(box.project, "count"))).toBe("x\n");
  },
);

test("--detach is refused in the sandbox, which would end the driver in mid-step, and the run is kept", async () => {
  const box = sandbox();
  box.template("flow", "steps: [{ id: build, run: 'echo x >> count' }]");
  for (const verb of ["run", "resume"]) {
    const { status, stderr } = await box.wfe([verb, "flow", "--detach"], { env: { SANDBOX_RUNTIME: "1" } });
    expect(status).toBe(1);
    expect(stderr).toMatch(/sandbox.*terminal of your own, run: wfe resume run_flow_\S+ --detach/s);
  }
  expect((await box.wfe(["resume", "flow"])).status).toBe(0);
  expect(box.read("count")).toBe("x\n");
});
