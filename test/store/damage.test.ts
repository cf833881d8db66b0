import { execSync } from "node:child_process";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { folderOf, halfDone, journalOf, onDisk } from "./stored.ts";

const cutInCharacter = (text) => Buffer.from(text).subarray(0, Buffer.from(text).indexOf("已完成") + 4);

test.each([
  ["empty", () => "", /rebuilt/],
  ["cut inside a character", cutInCharacter, /rebuilt/],
  ["left with git's conflict marks", (text) => `<<<<<<< HEAD\n${text}=======\n${text}>>>>>>> theirs\n`, /rebuilt/],
  ["edited by hand", (text) => text.replaceAll('"pending"', '"completed"'), /edited/],
  ["rolled back", (_, fresh) => fresh.runFile, /^$/],
  ["reformatted", (text) => `\ufeff${JSON.stringify(JSON.parse(text), null, 4).replaceAll("\n", "\r\n")}`, /^$/],
  ["saved as UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le"), /^$/],
])("a run whose file is %s goes on whole", async (_, damage, warning) => {
  const { box, path, fresh } = await halfDone();
  const damaged = Buffer.from(damage(box.read(path), fresh));
  box.write(path, damaged);
  const { status, stderr } = await box.wfe(["update", path, "b", "completed", "two"]);
  expect([status, stderr]).toEqual([0, expect.stringMatching(warning)]);
  expect(Object.values(JSON.parse(box.read(path)).steps).map((step) => step.result)).toEqual(["已完成", "two", null]);
  const kept = fs.readdirSync(folderOf(path)).filter((name) => name.startsWith("original-"));
  expect(kept.map((name) => fs.readFileSync(join(folderOf(path), name)))).toEqual(
    stderr && damaged.length > 0 ? [damaged] : [],
  );
});

test("a journal that is torn inside a character, or ends in zeros, loses nothing that was answered", async () => {
  const { box, path, results } = await halfDone();
  fs.appendFileSync(journalOf(path), cutInCharacter('{"seq":9,"at":1,"events":[{"result":"已完成"}]}\n'));
  await box.json(["update", path, "b", "completed", "two"]);
  fs.appendFileSync(journalOf(path), '{"seq":9,\0\0\0\0}\n\0\0\0\n\0\0');
  await box.json(["update", path, "c", "completed", "three"]);
  fs.rmSync(path);
  expect(await results()).toEqual(["已完成", "two", "three"]);
});

test("damage in the middle of the journal is named, with a cure that works", async () => {
  const { box, path, fresh, results } = await halfDone();
  await box.json(["update", path, "b", "completed", "two"]);
  await box.json(["update", path, "c", "completed", "three"]);
  box.write(journalOf(path), box.read(journalOf(path)).replace('"two"', '"two'));
  expect(await results()).toEqual(["已完成", "two", "three"]);
  box.write(path, fresh.runFile);
  const { status, stderr } = await box.wfe(["update", path, "a", "completed", "again"]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/journal.jsonl is damaged at byte \d+/)]);
  execSync(stderr.trim().split("\n").at(-1), { stdio: "ignore" });
  expect(await results()).toEqual(["已完成", null, null]);
});

test("damage that leaves the journal valid JSON does not win over a sound run file", async () => {
  const { box, path, results } = await halfDone();
  box.write(journalOf(path), box.read(journalOf(path)).replace("已完成", "已"));
  await box.json(["update", path, "b", "completed", "two"]);
  expect(await results()).toEqual(["已完成", "two", null]);
});

test("a journal that was rolled back takes nothing from the run file, and no serial is used twice", async () => {
  const { box, path, fresh, results } = await halfDone();
  const before = box.read(path);
  const [first] = (await box.json(["session", "next", path])).dispatch;
  box.write(path, before);
  box.write(journalOf(path), fresh.journal);
  const [second] = (await box.json(["session", "next", path])).dispatch;
  expect([first.id, second.id]).toEqual(["b", "b"]);
  expect((await box.wfe(["session", "report", first.ticket, "completed", "late"])).status).toBe(1);
  expect(await results()).toEqual(["已完成", null, null]);
});

test.each([
  ["as it is", (text) => text],
  ["with a note added", (text) => text.replace("{", '{ "note": "mine",')],
])("a run goes to another machine without its folder, and comes back %s", async (_, edit) => {
  const { box, path, results } = await halfDone();
  const other = sandbox();
  const there = other.write(join(other.home, "workflows/runs", basename(path)), box.read(path));
  await other.json(["update", there, "b", "completed", "elsewhere"]);
  box.write(path, edit(other.read(there)));
  await box.json(["update", path, "c", "completed", "here"]);
  expect(await results()).toEqual(["已完成", "elsewhere", "here"]);
});

test("a run follows its <home> to another place, and a link to it is no second run", async () => {
  const box = sandbox();
  box.template("t", "steps: [{ id: a, prompt_template: '{{ run.home }}' }]");
  const name = basename((await box.json(["create", "t"])).run_path);
  const moved = join(box.root, "moved");
  fs.renameSync(box.home, moved);
  const [path, link] = [join(moved, "workflows/runs", name), join(box.project, "latest.json")];
  fs.symlinkSync(path, link);
  expect((await box.json(["next", link]))[0].prompt).toBe(moved);
  await box.json(["update", link, "a", "completed"]);
  expect([JSON.parse(box.read(path)).status, fs.readdirSync(box.project)]).toEqual(["completed", ["latest.json"]]);
});

test("a newer format is refused, and nothing is touched", async () => {
  const { box, path } = await halfDone();
  box.write(path, box.read(path).replace('"format": 2', '"format": 3'));
  const files = () => [box.read(path), box.read(journalOf(path))];
  const before = files();
  for (const args of [
    ["update", path, "b", "completed"],
    ["resume", path],
    ["prune", "--days", "0"],
  ])
    expect((await box.wfe(args)).stderr).toMatch(/format 3.*untouched/);
  expect(files()).toEqual(before);
});

test("check names each run_*.json that it cannot read, lists the rest, and changes none", async () => {
  const { box, path } = await halfDone();
  const strangers = {
    empty: "",
    cut: box.read(path).slice(0, 300),
    list: "[1]",
    foreign: '{"steps": 3}',
    binary: "\0\x01",
  };
  const pathOf = (name) => join(dirname(path), `run_${name}.json`);
  for (const [name, text] of Object.entries(strangers)) box.write(pathOf(name), text);
  fs.mkdirSync(pathOf("folder"));
  const { status, stdout, stderr } = await box.wfe(["check"]);
  expect([status, JSON.parse(stdout).map((run) => run.path)]).toEqual([0, [path]]);
  for (const name of [...Object.keys(strangers), "folder"]) expect(stderr).toContain(pathOf(name));
  for (const [name, text] of Object.entries(strangers)) expect(box.read(pathOf(name))).toBe(text);
});

test("check lists a finished run that was resumed, though the run file never heard of it", async () => {
  const { box, path } = await halfDone();
  await box.json(["update", path, "b", "failed", "no"]);
  await box.json(["failure", path, "b"]);
  expect(await box.json(["check"])).toEqual([]);
  const killed = await box.wfe(["update", path, "b", "pending"], onDisk({ killAt: 1, only: "snapshot.tmp" }));
  expect([killed.signal, JSON.parse(box.read(path)).status]).toEqual(["SIGKILL", "failed"]);
  expect(await box.json(["check"])).toMatchObject([{ path, status: "running" }]);
});

test("among 600 finished runs, check notices a recent one that is reopened at once, and an old one within a day", async () => {
  const box = sandbox();
  const legacy = (status) => JSON.stringify({ template: "t", status: "running", steps: { a: { status } } });
  const paths = Array.from({ length: 600 }, (_, at) =>
    box.write(join(box.home, `workflows/runs/run_t_${at}.json`), legacy("completed")),
  );
  for (const [at, path] of paths.entries()) fs.utimesSync(path, 1000 + at, 1000 + at);
  const listed = async (env) => (await box.json(["check"], { env })).map(({ path }) => path).sort();
  expect(await listed()).toEqual([]);
  for (const path of [paths[0], paths[599]]) box.write(path, legacy("pending"));
  expect(await listed()).toEqual([paths[599]]);
  const tomorrow = box.write("clock.cjs", `Date.now = () => ${Date.now() + 90_000_000};`);
  expect(await listed({ NODE_OPTIONS: `-r ${tomorrow}` })).toEqual([paths[0], paths[599]]);
});

test("a run of engine.py that its user closed by hand stays closed", async () => {
  const box = sandbox();
  const legacy = JSON.parse(box.read(join(ROOT, "test/data/legacy-runs/run_fix-chain_20261225_074807.json")));
  for (const status of ["abandoned", "failed", "completed", "running"])
    box.write(join(box.home, `workflows/runs/run_${status}.json`), JSON.stringify({ ...legacy, status }));
  expect((await box.json(["check"])).map((run) => basename(run.path))).toEqual(["run_running.json"]);
});
