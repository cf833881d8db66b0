import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, sandbox, until } from "../support/sandbox.ts";

/** A copy of the built package with no code cache, which a test may damage or replace. */
function install(box) {
  const dist = join(box.root, "dist");
  cpSync(join(ROOT, "dist"), dist, { recursive: true, filter: (path) => !path.endsWith("dist/cache") });
  symlinkSync(join(ROOT, "node_modules"), join(box.root, "node_modules"));
  const wfe = (args, nodeFlags = []) =>
    execFileSync(process.execPath, [...nodeFlags, join(dist, "wfe.js"), ...args], {
      cwd: box.project,
      env: box.env,
      encoding: "utf8",
      stdio: "pipe",
    });
  return { dist, wfe, cacheFile: () => join(dist, "cache", readdirSync(join(dist, "cache"))[0]) };
}

test("a command gives the same answer without its code cache, with it, and with a damaged one", () => {
  const box = sandbox();
  const { wfe, cacheFile } = install(box);
  box.template("t", "steps: [{ id: 修复, prompt_template: x }]");
  const parse = (...flags) => wfe(["parse", "t"], flags);
  const answer = parse();
  expect(answer).toContain("修复");
  const file = cacheFile();
  const { ino, size } = statSync(file);
  expect([parse(), statSync(file).ino]).toEqual([answer, ino]);
  truncateSync(file, size - 1000);
  expect([parse(), parse("--jitless", "--no-expose-wasm"), parse()]).toEqual([answer, answer, answer]);
});

test("the chunk that all commands on runs share is small enough to be cached", () => {
  const box = sandbox();
  const { dist, wfe, cacheFile } = install(box);
  wfe(["check"]);
  const sizeOf = (name) => statSync(join(dist, name)).size;
  const [shared] = readdirSync(dist)
    .filter((name) => name.startsWith("runs-"))
    .sort((a, b) => sizeOf(b) - sizeOf(a));
  expect(readFileSync(cacheFile(), "latin1").split("\n", 1)[0]).toContain(shared);
});

test("a code cache with 4 KB zeroed anywhere is replaced", () => {
  const box = sandbox();
  const { wfe, cacheFile } = install(box);
  box.template("t", "steps: [{ id: a, prompt_template: x }]");
  const answer = wfe(["parse", "t"]);
  for (const share of [0, 0.1, 0.2, 0.3, 0.4, 0.75]) {
    const bytes = readFileSync(cacheFile());
    const start = Math.floor(bytes.length * share);
    writeFileSync(cacheFile(), bytes.fill(0, start, start + 4096));
    expect(wfe(["parse", "t"])).toBe(answer);
    expect(readFileSync(cacheFile()).equals(bytes)).toBe(false);
  }
});

test("a driver reuses its code cache, and the cache does not grow by the encoding libraries", () => {
  const box = sandbox();
  const { wfe, cacheFile } = install(box);
  box.template("t", "steps: [{ id: a, run: 'true' }]");
  wfe(["run", "t"]);
  const { ino } = statSync(cacheFile());
  const gbk = box.write("gbk.yaml", Buffer.from("steps: [{ id: \xd0\xde\xb8\xb4, run: 'true' }]", "latin1"));
  wfe(["run", "t"]);
  expect(statSync(cacheFile()).ino).toBe(ino);
  expect(Object.keys(JSON.parse(wfe(["run", gbk, "--json"])).steps)).toEqual(["修复"]);
  expect(readFileSync(cacheFile(), "latin1").split("\n", 1)[0]).not.toMatch(/jschardet|iconv-lite/);
});

test("a driver goes on when an upgrade deletes the chunks that it has yet to load", async () => {
  const box = sandbox();
  const { dist } = install(box);
  const report = JSON.stringify({ outcome: "completed", summary: "done" });
  box.settings({ provider: "mine", providers: { mine: { command: ["echo", report] } } });
  box.template(
    "t",
    `
    steps:
      - { id: wait, run: "touch started; until test -e upgraded; do sleep 0.05; done" }
      - { id: data, depends_on: wait, run: [echo, "{{ steps.wait.result | size }}"], output_schema: { type: number } }
      - { id: agent, depends_on: data, prompt_template: Go }`,
  );
  const driver = spawn(process.execPath, [join(dist, "wfe.js"), "run", "t", "--json"], {
    cwd: box.project,
    env: box.env,
  });
  onTestFinished(() => void driver.kill());
  const [printed, closed] = [driver.stdout.toArray(), once(driver, "close")];
  await until(() => box.exists("started"));
  for (const name of readdirSync(dist)) if (/-[\w-]{8}\.js$/.test(name)) rmSync(join(dist, name));
  box.write("upgraded", "");
  expect(await closed).toEqual([0, null]);
  const { status, steps } = JSON.parse(Buffer.concat(await printed).toString());
  expect([status, steps.data.result, steps.agent.result]).toEqual(["completed", "0", "done"]);
});
