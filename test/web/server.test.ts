import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT, until } from "../support/sandbox.ts";
import { REWORK, site, TWO_EDITS } from "./dashboard.ts";

const ECHO = "{ name: echo, steps: [{ id: say, run: echo hello }] }";
const LEGACY = join(ROOT, "test/data/legacy-runs");

const runsOf = (box) => join(box.home, "workflows/runs");
const rowsOf = (list) => list.sections.flatMap((section) => section.rows);

describe("who may ask", () => {
  test("without the token, or from a foreign Host or Origin, nothing is shown and nothing starts", async () => {
    const box = site();
    box.template("echo", ECHO);
    const { url, send } = await box.serve();
    expect(url.hostname).toBe("127.0.0.1");
    const start = { template: "echo", inputs: [] };
    const strangers = [
      [401, { token: null }],
      [401, { token: "" }],
      [401, { token: "x".repeat(url.searchParams.get("token").length) }],
      [403, { headers: { Host: `example.invalid:${url.port}` } }],
      [403, { headers: { Host: `localhost.example.invalid:${url.port}` } }],
      [403, { headers: { Origin: "http://example.invalid" } }],
      [403, { headers: { Origin: "http://127.0.0.1" } }],
      [403, { headers: { Origin: "null" } }],
    ];
    for (const [status, stranger] of strangers) {
      for (const [path, body] of [["/"], ["/page.js"], ["/api/runs"], ["/api/templates"], ["/api/runs", start]]) {
        const answer = await send(path, { ...stranger, body });
        expect(answer.status, `${path} ${JSON.stringify(stranger)}`).toBe(status);
        expect(answer.text).toContain("wfe ui");
      }
    }
    expect(box.exists(runsOf(box))).toBe(false);

    const own = await send("/", { headers: { Host: `localhost:${url.port}` } });
    expect(own.status).toBe(200);
    expect(own.headers["content-security-policy"]).toContain("default-src 'none'");
    expect((await send("/api/runs", { body: start, headers: { Origin: url.origin } })).status).toBe(200);
  });

  test("only listed runs and templates can be named: no path, no part of a name, no ..", async () => {
    const box = site();
    box.template("echo", ECHO);
    const name = await box.run("echo");
    const outside = box.write("outside.yaml", ECHO);
    cpSync(join(runsOf(box), `${name}.json`), join(box.project, "run_outside.json"));
    const { send } = await box.serve();
    const status = async (path, body) => (await send(path, { body })).status;

    expect(await status(`/api/runs/${name}`)).toBe(200);
    for (const path of ["/../page.js", "/api/runs/../runs", "/api/%2e%2E/page.js", `/api/runs/..%2Fruns%2F${name}`])
      expect(await status(path), path).toBe(400);
    for (const run of ["echo", `${name}.json`, join(box.project, "run_outside"), join(box.project, "run_outside.json")])
      expect(await status(`/api/runs/${encodeURIComponent(run)}`), run).toBe(404);
    for (const template of [outside, "outside.yaml", "./outside"]) {
      expect(await status(`/api/templates/${encodeURIComponent(template)}`), template).toBe(404);
      expect(await status("/api/runs", { template, inputs: [] }), template).toBe(404);
    }
    expect(await status(`/api/runs/${name}/logs/journal.jsonl`)).toBe(404);
    expect(await status(`/api/runs/${name}/logs/1?after=-1`)).toBe(400);
    expect(await status(`/api/runs/${name}/resume`, { from: 1 })).toBe(400);
  });

  test("a link in a run's folder shows nothing of the file that it points to", async () => {
    const box = site();
    box.template("long", "{ name: long, steps: [{ id: say, run: seq 10000 }] }");
    const name = await box.run("long");
    const { api, send } = await box.serve();
    const seen = async () => [
      JSON.stringify(await api(`runs/${name}/step?id=say&attempt=1`)),
      (await api(`runs/${name}/logs/1`)).text,
      (await send(`/api/runs/${name}/logs/1/whole`)).text,
    ];
    for (const text of await seen()) expect(text).toContain("9999");

    const folder = join(runsOf(box), ".wfe", name);
    for (const file of ["1.log", "1.brief.md", readdirSync(folder).find((file) => file.startsWith("result-"))]) {
      rmSync(join(folder, file), { force: true });
      symlinkSync(box.write("diary.txt", "not for the dashboard"), join(folder, file));
    }
    for (const text of await seen()) expect(text).not.toContain("not for the dashboard");

    for (const file of ["1.log", "1.brief.md"]) box.write(join("elsewhere", file), "not for the dashboard");
    cpSync(join(folder, "journal.jsonl"), join(box.project, "elsewhere/journal.jsonl"));
    rmSync(folder, { recursive: true });
    symlinkSync(join(box.project, "elsewhere"), folder);
    for (const text of await seen()) expect(text).not.toContain("not for the dashboard");
  });
});

test("a port that is taken, or is none, is refused with a remedy", async () => {
  const box = site();
  const { url } = await box.serve();
  const taken = await box.wfe(["ui", "--port", url.port]);
  expect(taken).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(/is in use\.\n.*--port/) });
  expect((await box.wfe(["ui", "--port", "70000"])).status).toBe(2);
});

test("closing the dashboard stops no run that it started", async () => {
  const box = site();
  box.template("one", "{ name: one, steps: [{ id: work, prompt_template: Work }] }");
  const hold = box.write("hold-work", "");
  const { api, stop } = await box.serve();
  const { run } = await api("runs", { template: "one", inputs: [] });
  expect((await stop()).status).toBe(0);
  expect(await box.json(["status", run])).toMatchObject({ status: "running", active: true });
  rmSync(hold);
  await until(async () => (await box.json(["status", run])).status === "completed");
});

test("a run whose driver was killed waits for the user, and a resume finishes it", async () => {
  const box = site();
  box.template("one", "{ name: one, steps: [{ id: work, prompt_template: Work }] }");
  const hold = box.write("hold-work", "");
  const driver = box.start(["run", "one"]);
  const { api } = await box.serve();
  const { name } = await until(async () => rowsOf(await api("runs?shelf=running"))[0]);
  const states = async () => (await api(`runs/${name}`)).attempts.map(({ state }) => state);
  await until(async () => (await api(`runs/${name}/logs/1`)).text);
  expect(await api(`runs/${name}/resume`, {})).toMatchObject({ code: "driven" });

  driver.child.kill("SIGKILL");
  await driver.done;
  await until(async () => rowsOf(await api("runs?shelf=waiting")).length > 0);
  expect(await states()).toEqual(["interrupted"]);
  rmSync(hold);
  await api(`runs/${name}/resume`, {});
  await until(async () => (await api(`runs/${name}`)).standing === "completed");
  expect(await states()).toEqual(["interrupted", "completed"]);
});

test("runs of engine.py are shown, those that need the user first, and looking changes none", async () => {
  const box = site();
  cpSync(LEGACY, runsOf(box), { recursive: true });
  box.write(join(runsOf(box), "run_cut.json"), "{");
  const { api } = await box.serve();
  const { runs } = JSON.parse(readFileSync(join(LEGACY, "index.json"), "utf8"));

  const list = await api("runs");
  expect(list.sections.map(({ name }) => name)).toEqual(["waiting", "finished"]);
  expect(list.sections[0].rows[0].standing).toBe("paused");
  expect(list.warnings[0].en).toContain("run_cut.json");
  expect(rowsOf(list)).toHaveLength(runs.length);
  for (const { file } of runs) {
    const stored = readFileSync(join(LEGACY, file), "utf8");
    const { steps } = await api(`runs/${file.replace(".json", "")}`);
    expect(steps.map(({ id }) => id)).toEqual(Object.keys(JSON.parse(stored).steps));
    expect(box.read(join(runsOf(box), file))).toBe(stored);
  }

  const paused = "runs/run_fix-chain_20261225_074811";
  const [attempt] = (await api(paused)).attempts;
  expect(attempt).toMatchObject({ step: "fix", state: "failed" });
  expect(await api(`${paused}/step?id=fix&attempt=${attempt.serial}`)).toMatchObject({
    report: { text: "测试仍不过" },
    written: expect.stringContaining("median"),
  });
  expect(await api(`${paused}/changes`)).toEqual({ diff: null });
  expect(await api(`${paused}/summary`)).toMatchObject({ summary: null });
  expect(await api(paused)).toMatchObject({ canUndo: false, canRedo: false });
});

test("of very many runs the latest show at once, and then all", async () => {
  const box = site();
  const stored = readFileSync(join(LEGACY, "run_review-chain_20261225_074812.json"));
  for (let number = 0; number < 1100; number++) box.write(join(runsOf(box), `run_old_${number}.json`), stored);
  const { api } = await box.serve();
  expect(rowsOf(await api("runs"))).toHaveLength(50);
  await until(async () => !(await api("runs")).reading);
  expect((await api("runs")).counts.failed).toBe(1100);
  expect(rowsOf(await api("runs?most=120"))).toHaveLength(120);
  expect(rowsOf(await api("runs?search=old_1099"))).toMatchObject([{ name: "run_old_1099" }]);
});

test("a long log is read in parts that join up, and no character is cut", async () => {
  const box = site();
  box.template("echo", ECHO);
  const name = await box.run("echo");
  const text = `${"第一行 😀\n".repeat(9000)}${"没有换行😀".repeat(9000)}`;
  const file = box.write(join(runsOf(box), ".wfe", name, "1.log"), text);
  const { api, send } = await box.serve();
  const log = `runs/${name}/logs/1`;

  const parts = [await api(log)];
  while (parts[0].start > 0) parts.unshift(await api(`${log}?before=${parts[0].start}`));
  expect(parts.length).toBeGreaterThan(3);
  expect(parts.map((part) => part.text).join("")).toBe(text);
  expect((await send(`/api/${log}/whole`)).text).toBe(text);

  const more = Buffer.from("a完");
  appendFileSync(file, more.subarray(0, 3));
  const half = await api(`${log}?after=${parts.at(-1).end}`);
  appendFileSync(file, more.subarray(3));
  expect([half.text, (await api(`${log}?after=${half.end}`)).text]).toEqual(["a", "完"]);
});

test("an answer to a question that has been asked anew is refused, and one may leave the run where it is", async () => {
  const box = site();
  box.template("rework", REWORK);
  const name = await box.run("rework", "task=x");
  const { api } = await box.serve();
  const asked = async () => (await api(`runs/${name}`)).attempts.at(-1).serial;
  const first = await asked();
  await box.wfe(["resume", name, "--from", "ship"]);

  const answer = { step: "ship", approved: true };
  expect(await api(`runs/${name}/answer`, { ...answer, attempt: first })).toMatchObject({ code: "stale-question" });
  expect((await api(`runs/${name}`)).standing).toBe("approval");
  await api(`runs/${name}/answer`, { ...answer, attempt: await asked(), goOn: false });
  expect(await api(`runs/${name}`)).toMatchObject({ standing: "idle", step: "tag" });
});

test("a run in a worktree shows its work, also after its branch was merged and deleted", async () => {
  const box = site();
  box.repository();
  box.template("edit", '{ name: edit, steps: [{ id: edit, run: "echo more >> README.md; git commit -qam More" }] }');
  const name = await box.run("edit", "--worktree");
  const { api } = await box.serve();
  const changes = await api(`runs/${name}/changes`);
  expect(changes).toEqual({
    diff: expect.stringMatching(/README\.md.* hello\n\+more/s),
    branch: expect.stringContaining("edit"),
    files: [{ path: "README.md", added: 1, removed: 0 }],
  });

  box.git(["merge", "--squash", changes.branch]);
  box.write("README.md", "hello\nmore\nand mine\n");
  box.git(["commit", "-am", "Merge"]);
  box.git(["branch", "-D", changes.branch]);
  box.git(["reflog", "expire", "--expire=now", "--all"]);
  box.git(["gc", "--prune=now"]);
  expect(await api(`runs/${name}/changes`)).toEqual(changes);
  expect(await api(`runs/${name}/summary`)).toMatchObject({
    summary: { changed: ["README.md"], commits: [{ subject: "More" }], uncommitted: [] },
    isBranchGone: true,
  });
});

test("an undo's preview changes nothing, and its confirmation counts once", async () => {
  const box = site();
  box.repository({ "cart.js": "price\n" });
  box.template("edits", TWO_EDITS);
  const run = `runs/${await box.run("edits")}`;
  const { api, send } = await box.serve();
  box.git(["init", "--bare", "../remote.git"]);
  box.git(["remote", "add", "origin", "../remote.git"]);
  box.git(["push", "origin", "main"]);

  const { revision, ...preview } = await api(`${run}/undo`);
  expect(preview).toMatchObject({
    files: ["cart.js", "notes.md"],
    commits: [{ subject: "Count the items", action: "reverted" }],
  });
  expect(await api(run)).toMatchObject({ revision, canUndo: true, canRedo: false });
  expect((await api(`${run}/changes?attempt=2`)).files).toEqual([{ path: "notes.md", added: 1, removed: 0 }]);
  expect(await api(`${run}/undo?step=nope`)).toMatchObject({ what: { en: expect.stringContaining("nope") } });
  expect(await api(`${run}/undo?redo=true`)).toMatchObject({ code: "nothing-to-redo" });
  expect((await send(`/api/${run}/undo`, { body: {} })).status).toBe(400);

  await api(`${run}/undo`, { step: "note", revision });
  expect(await api(`${run}/undo`, { revision })).toMatchObject({ code: "stale-preview" });
  expect([box.exists("notes.md"), box.read("cart.js")]).toEqual([false, "price\ncount\n"]);
  await api(`${run}/undo`, { revision: (await api(run)).revision });
  expect(box.read("cart.js")).toBe("price\n");

  // Two undos could be taken back now, so a repeated request must not reach the earlier one.
  const redo = { redo: true, revision: (await api(run)).revision };
  const answers = await Promise.all([api(`${run}/undo`, redo), api(`${run}/undo`, redo)]);
  expect(answers.map(({ code }) => code).sort()).toEqual(["stale-preview", undefined]);
  expect([box.exists("notes.md"), box.read("cart.js")]).toEqual([false, "price\ncount\n"]);
});

test("a template's record counts each instance for its step, and leaves out a template with a longer name", async () => {
  const box = site();
  const each = `{ name: each, steps: [{ id: try, for_each: '"0,0,0,1" | split: ","', run: [test, "{{ item }}", "=", "0"], on_failure: skip }] }`;
  for (const name of ["each", "each_more"]) box.template(name, each);
  for (const name of ["each", "each", "each_more"]) await box.run(name);
  const { api } = await box.serve();
  expect((await api("templates/each")).record).toMatchObject({
    runs: 2,
    steps: [{ id: "try", attempts: 8, failed: 2, rejected: 0, meanCostUsd: null }],
  });
});

test("the list of templates follows each edit, also of a template that another one calls", async () => {
  const box = site();
  box.template("inner", "{ description: old, steps: [{ id: a, run: echo }] }");
  box.template("outer", "{ steps: [{ id: a, workflow: inner }] }");
  const { api } = await box.serve();
  const listed = async () =>
    (await api("templates")).templates
      .filter(({ name }) => name === "inner" || name === "outer")
      .map(({ description, valid }) => (valid ? description : "faulty"));

  expect(await listed()).toEqual(["old", ""]);
  box.template("inner", "{ description: new, steps: [{ id: a, run: echo }] }");
  expect(await listed()).toEqual(["new", ""]);
  box.template("inner", "{ description: new, steps: [{ id: a }] }");
  expect(await listed()).toEqual(["faulty", "faulty"]);
});
