import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";

const SECRET = 'sk-9f8e"7d6c5b4a';
const MiB = 2 ** 20;

test("a secret reaches the commands that need it, and no file or output by any way", async () => {
  const box = sandbox({ DEPLOY_TOKEN: SECRET });
  const halves = `printf %s 'sk-9f'; sleep 0.1; printf '%s\\n' "\${DEPLOY_TOKEN#sk-9f}"`;
  const script = {
    agent: [{ sh: halves, summary: `${SECRET}${" long".repeat(4000)}`, data: { [SECRET]: [SECRET] } }],
    doubted: [{ summary: SECRET }],
  };
  const agent = scriptAgent(box, script, { notify: ["sh", "-c", 'cat >>told; echo "$DEPLOY_TOKEN" >&2; false'] });
  box.template(
    "inner",
    "inputs: [{ name: v }]\nsteps: [{ id: use, run: [sh, -c, 'echo \"$0\" | tee -a got', '{{ v }}'] }]",
  );
  const steps = [
    { id: "agent", prompt_template: "use {{ key }}" },
    { id: "command", run: `${halves}; (${halves}) >&2; false`, on_failure: "skip" },
    { id: "doubted", prompt_template: "x", verify: `${halves}; false`, on_failure: "skip" },
    { id: "nested", workflow: "inner", with: { v: "{{ key }}" }, env: { COPY: "{{ key }}" } },
    { id: "each", run: ["echo", "{{ item }}"], for_each: 'key | split: ","' },
    { id: "no-list", run: "true", for_each: "key", on_failure: "skip" },
    { id: "missing", run: ["{{ key }}"], on_failure: "skip" },
    { id: "ask", approval: "Use {{ key }}?", depends_on: "agent" },
    { id: "by-update", prompt_template: "{{ key }} {{ steps.ask.result }}", depends_on: "ask" },
    { id: "by-report", prompt_template: "{{ key }}", depends_on: "by-update" },
  ];
  box.template("t", JSON.stringify({ inputs: [{ name: "key" }], steps }));
  const shown = [];
  const wfe = async (...args) => {
    const { status, stdout, stderr } = await box.wfe(args);
    expect([0, 3], stderr).toContain(status);
    shown.push(stdout, stderr);
    return stdout;
  };
  await wfe("run", "t", `key=Bearer ${SECRET}`);
  await wfe("approve", "run_t", "ask", SECRET);
  await wfe("next", "run_t");
  await wfe("check");
  await wfe("update", "run_t", "by-update", "completed", SECRET);
  const [{ ticket }] = JSON.parse(await wfe("session", "next", "run_t")).dispatch;
  await wfe("session", "report", ticket, "completed", SECRET, "--data", JSON.stringify([SECRET]));
  const { status, steps: results } = JSON.parse(await wfe("status", "run_t"));
  for (const command of ["show", "logs"]) await wfe(command, "run_t");

  expect([status, results.ask.result, results["by-report"].data]).toEqual(["completed", "***", ["***"]]);
  expect([box.read("got"), agent.callsOf("agent")[0].brief]).toEqual([
    `Bearer ${SECRET}\n`,
    expect.stringContaining("use Bearer ***"),
  ]);
  const stored = fs
    .readdirSync(box.home, { recursive: true })
    .map((name) => join(box.home, name))
    .filter((path) => fs.statSync(path).isFile())
    .map(box.read);
  expect([...stored, ...shown].flatMap((text) => text.match(/.{0,80}7d6c5b4a/g) ?? [])).toEqual([]);
});

test("a resume without the secret that an input holds says so", async () => {
  const box = sandbox();
  box.template("t", "inputs: [{ name: key }]\nsteps: [{ id: a, run: [echo, '{{ key }}'] }]");
  await box.json(["create", "t", `key=${SECRET}`], { env: { DEPLOY_TOKEN: SECRET } });
  expect((await box.wfe(["resume"])).stderr).toMatch(/DEPLOY_TOKEN, which is not set/);
});

const TEXT = "修复登录\nsecond line\n";
const ECHO = "inputs: [{ name: task }]\nsteps: [{ id: a, run: [printf, '[%s]', '{{ task }}'] }]";

test.each([
  ["a BOM and CRLF", `\ufeff${TEXT.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["UTF-16 BE without a BOM", Buffer.from(TEXT, "utf16le").swap16()],
  ["GBK", Buffer.concat([Buffer.from("d0deb8b4b5c7c2bc", "hex"), Buffer.from("\r\nsecond line\r\n")])],
])("an input file with %s reads as the clean one", async (_, bytes) => {
  const box = sandbox();
  box.template("t", ECHO);
  box.write("我的 任务.txt", bytes);
  expect((await box.json(["run", "t", "--input-file", "task=我的 任务.txt", "--json"])).steps.a.result).toBe(
    `[${TEXT}]`,
  );
});

test("an input of 8 MiB is taken; one byte more, an endless file or an unclear encoding leaves no run", async () => {
  const box = sandbox();
  box.template("t", "inputs: [{ name: task }]\nsteps: [{ id: a, run: [echo, '{{ task | size }}'] }]");
  const run = (file) => outcomeOf(box, ["run", "t", "--input-file", `task=${file}`]);
  for (const [file, cause] of [
    [box.write("large", "x".repeat(8 * MiB + 1)), /limit of 8 MiB/],
    ["/dev/zero", /limit of 8 MiB/],
    [box.write("latin", Buffer.from("caf\xe9 cr\xe8me", "latin1")), /encoding.*line 1/],
  ])
    expect(await run(file)).toEqual({ exit: 1, stderr: expect.stringMatching(cause) });
  expect((await run(box.write("largest", "x".repeat(8 * MiB)))).steps.a.result).toBe(String(8 * MiB));
  expect(await box.json(["runs", "--json"])).toHaveLength(1);
});

test("a report of more than 8 MiB is refused at every door, and the step stays open", async () => {
  const box = sandbox();
  box.template("t", "steps: [{ id: a, prompt_template: x }, { id: ok, approval: May I? }]");
  const { run_path, dispatch } = await box.json(["session", "start", "t"]);
  const update = ["update", run_path, "a", "completed", "-"];
  for (const args of [
    update,
    ["session", "report", dispatch[0].ticket, "completed", "-"],
    ["approve", run_path, "ok", "-"],
  ]) {
    const refused = await box.wfe(args, { input: "x".repeat(8 * MiB + 1) });
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("limit of 8 MiB") });
  }
  await box.json(update, { input: "x".repeat(8 * MiB) });
  const { a, ok } = (await box.json(["status", run_path])).steps;
  expect([a.result.length, ok.status, box.read(run_path).length < 20_000]).toEqual([8 * MiB, "pending", true]);
});

test("longer output of a command is whole in the log, and its start and end are the result", async () => {
  const box = sandbox();
  box.template("t", `steps: [{ id: a, run: "echo first; head -c ${9 * MiB} /dev/zero | tr '\\\\0' x; echo last" }]`);
  const { result } = (await box.json(["run", "t", "--json"])).steps.a;
  const [, log] = /^first\nx+\n\[… shortened. The whole output is in (.*)\]\nx+last$/.exec(result);
  expect(fs.statSync(log).size).toBe(9 * MiB + 11);
});

test("a list or an inner input that passes a limit fails its step by the limit's name, and starts nothing", async () => {
  const box = sandbox();
  box.template("inner", "inputs: [{ name: v }]\nsteps: [{ id: a, run: touch started }]");
  box.template(
    "t",
    `
    inputs: [{ name: list }, { name: half }]
    steps:
      - { id: each, for_each: list, run: touch started, on_failure: skip }
      - { id: nested, workflow: inner, with: { v: "{{ half }}{{ half }}." } }`,
  );
  const files = { list: JSON.stringify(Array(19_999).fill(0)), half: "x".repeat(4 * MiB) };
  const flags = Object.entries(files).flatMap(([name, text]) => ["--input-file", `${name}=${box.write(name, text)}`]);
  const { exit, steps } = await outcomeOf(box, ["run", "t", ...flags]);
  expect([exit, steps.each.result, steps.nested.result, box.exists("started")]).toEqual([
    1,
    expect.stringContaining("limit of 20000 steps"),
    expect.stringContaining("limit of 8 MiB"),
    false,
  ]);
});
