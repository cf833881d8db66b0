import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scriptAgent } from "../support/agent.ts";
import { isAlive, sandbox, until, WFE } from "../support/sandbox.ts";
import { CHAIN, folderOf, halfDone, journalOf, onDisk } from "./stored.ts";

const JOURNAL_SYNC = "fdatasyncSync .*journal";

async function created(script, template = CHAIN) {
  const box = sandbox();
  const agent = scriptAgent(box, script);
  box.template("t", template);
  return { box, agent, path: (await box.json(["create", "t"])).run_path };
}

test("whichever write of an update fails, it is either refused and undone, or answered and kept", async () => {
  const { box, path } = await halfDone();
  const [runFile, journal, large] = [box.read(path), box.read(journalOf(path)), "长".repeat(20_000)];
  const answers = [];
  for (let failAt = 1; answers.at(-1) !== "clean"; failAt++) {
    box.write(path, runFile);
    box.write(journalOf(path), journal);
    const { status, stderr } = await box.wfe(["update", path, "b", "completed", large], onDisk({ failAt }));
    answers.push(status === 0 ? (stderr ? "warned" : "clean") : "refused");
    expect(stderr).toMatch(status === 0 ? /^$|safe in the journal/ : /The disk is full/);
    if (status === 0) expect((await box.json(["status", path])).steps.b.result).toBe(large);
    else expect([box.read(path), box.read(journalOf(path))]).toEqual([runFile, journal]);
  }
  expect([...new Set(answers)]).toEqual(["refused", "warned", "clean"]);
});

test("a repeated update is not answered before the first one's line is synced", async () => {
  const { box, path } = await halfDone();
  const update = (disk) => box.wfe(["update", path, "b", "completed", "two"], onDisk({ only: JOURNAL_SYNC, ...disk }));
  expect((await update({ killAt: 1 })).signal).toBe("SIGKILL");
  expect(await update({ failAt: 1, code: "EIO" })).toMatchObject({ status: 1, stdout: "" });
  expect((await update({})).status).toBe(0);
  expect(JSON.parse(box.read(path)).steps.b.result).toBe("two");
});

// A resume's syncs: its own, the driver's name, the start of a, then the end of a with the start of b.
test("no agent starts unless its start is on disk", async () => {
  const { box, agent, path } = await created();
  const { status, stderr } = await box.wfe(["resume", path], onDisk({ failAt: 3, only: JOURNAL_SYNC }));
  expect([status, agent.steps()]).toEqual([1, []]);
  expect(stderr).toMatch(/journal.jsonl'\nThe disk is full.*wfe resume run_t_/);
});

test("a result whose write fails once is written again, and not paid for twice", async () => {
  const { box, agent, path } = await created();
  const { status } = await box.wfe(["resume", path], onDisk({ failAt: 4, failures: 1, only: JOURNAL_SYNC }));
  expect([status, agent.steps()]).toEqual([1, ["a"]]);
  await box.json(["resume", path, "--json"]);
  expect(agent.steps()).toEqual(["a", "b", "c"]);
});

test("a driver that cannot go on ends its agents before it leaves", async () => {
  const { box, agent, path } = await created({ a: [{ waitFor: "never" }] });
  const driver = box.start(["resume", path]);
  await until(() => agent.steps().length > 0 && box.read(path).includes('"process"'));
  fs.appendFileSync(journalOf(path), '{"seq":99,"at":1,"events":[{"type":"nonsense"}]}\n');
  expect(await driver.done).toMatchObject({ status: 1, stderr: expect.stringContaining("is damaged at byte") });
  expect(isAlive(agent.callsOf("a")[0].pid)).toBe(false);
});

test.each([
  // Moved first, so that it goes at one stroke.
  ["its folder is deleted", (path) => `mv "${folderOf(path)}" doomed; rm -r doomed`],
  ["its journal is moved away", (path) => `mv "${journalOf(path)}" old-journal`],
])("a driver repeats nothing when %s and the run file is behind", async (_, remove) => {
  const { box, agent, path } = await created();
  // The pause lets the driver look around before the step ends.
  agent.rewrite({ b: [{ sh: `cp "${box.write("old", box.read(path))}" "${path}"; ${remove(path)}; sleep 0.3` }] });
  expect((await box.json(["resume", path, "--json"])).status).toBe("completed");
  expect([agent.steps(), JSON.parse(box.read(path)).status]).toEqual([["a", "b", "c"], "completed"]);
});

test("a limit on the size of files stops a run cleanly, and it resumes", async () => {
  const { box, path } = await created(
    {},
    CHAIN.replace(/prompt_template: \w+/g, "run: 'echo $WFE_STEP >>calls; seq 1000'"),
  );
  // 9 KiB in blocks of 512 bytes: room for one result, and not for two.
  const limited = spawnSync("sh", ["-c", 'ulimit -f 18; exec "$@"', "sh", process.execPath, WFE, "resume", path], {
    env: box.env,
    encoding: "utf8",
  });
  expect(limited).toMatchObject({ status: 1, stderr: expect.stringMatching(/EFBIG.*\nThe disk is full/) });
  await box.json(["resume", path, "--json"]);
  expect(box.read("calls")).toMatch(/^a\nb\n(b\n)?c\n(c\n)?$/);
});

test("on a real disk that is full or read-only, runs can be read, changes are refused, and nothing is lost", async ({
  skip,
}) => {
  const box = sandbox();
  const mount = (...args) => spawnSync("mount", [...args, box.home]).status;
  if (mount("-t", "tmpfs", "-o", "size=256k", "tmpfs") !== 0) skip("mounting is not allowed here");
  onTestFinished(() => void execFileSync("umount", [box.home]));
  box.template("t", CHAIN);
  const path = (await box.json(["create", "t"])).run_path;
  await box.json(["update", path, "a", "completed", "one"]);
  const update = ["update", path, "b", "completed", "x".repeat(9000)];
  const isRefused = async (cause) => {
    for (const args of [update, ["create", "t"]])
      expect(await box.wfe(args)).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(cause) });
    expect(await box.json(["check"])).toMatchObject([{ path, completed_steps: 1 }]);
  };
  expect(() => box.write(join(box.home, "filler"), Buffer.alloc(300_000))).toThrow(/ENOSPC/);
  await isRefused(/The disk is full/);
  fs.rmSync(join(box.home, "filler"));
  expect(mount("-o", "remount,ro")).toBe(0);
  await isRefused(/read-only/);
  expect(mount("-o", "remount,rw")).toBe(0);
  await box.json(update);
  expect(await box.json(["check"])).toMatchObject([{ path, completed_steps: 2 }]);
});

test("a folder that may not be written is named as the cause", async () => {
  const { box, path, results } = await halfDone();
  // Injected, since root may write anywhere.
  const { status, stderr } = await box.wfe(["update", path, "b", "completed"], onDisk({ failAt: 1, code: "EACCES" }));
  expect([status, stderr]).toEqual([1, expect.stringMatching(/journal.jsonl'\nCheck the permissions/)]);
  expect(await results()).toEqual(["已完成", null, null]);
});

test("a run's files are private, and stay out of git though the first create was killed", async () => {
  const box = sandbox();
  scriptAgent(box, { a: [{ summary: "x".repeat(20_000) }] });
  box.template("t", CHAIN);
  box.repository({}, box.home);
  expect((await box.wfe(["create", "t"], onDisk({ killAt: 1, only: "gitignore" }))).signal).toBe("SIGKILL");
  box.write(join(box.home, "workflows/runs/.wfe/.gitignore"), "");
  const runs = dirname((await box.json(["run", "t", "--json"])).run_path);
  await box.json(["check"]);
  const names = fs.readdirSync(runs, { recursive: true });
  expect(names.filter((name) => /brief|\.log|result-|journal/.test(name))).toHaveLength(8);
  expect(names.filter((name) => fs.statSync(join(runs, name)).mode & 0o077)).toEqual([]);
  expect(box.git(["status", "--porcelain", "-uall"], box.home)).toMatch(/^\?\? workflows\/runs\/run_t_\w+\.json$/);
});
