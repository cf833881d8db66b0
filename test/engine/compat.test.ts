import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { ROOT, sandbox, WFE } from "../support/sandbox.ts";

const DATA = join(ROOT, "test/data");
const LEGACY = JSON.parse(readFileSync(join(DATA, "legacy-runs/index.json"), "utf8")).runs;

function withLegacyRun(state) {
  const box = sandbox();
  const { file } = LEGACY.find((run) => run.state === state);
  const path = join(box.home, "workflows/runs", file);
  box.write(path, readFileSync(join(DATA, "legacy-runs", file)));
  return { box, path, folder: join(box.home, "workflows/runs/.wfe", file.replace(".json", "")) };
}

test("every recorded call to engine.py gets its recorded answer", async () => {
  const replay = [join(ROOT, "test/support/replay.mjs"), join(DATA, "compat"), process.execPath, WFE];
  expect((await promisify(execFile)(process.execPath, replay)).stdout).toBe("30 passed, 0 failed\n");
});

test.each(LEGACY)("a run file of engine.py that is $state continues as it should", async (expected) => {
  const { box, path } = withLegacyRun(expected.state);
  const original = box.read(path);
  expect((await box.json(["check"])).map((run) => run.path)).toEqual(expected.listed_by_check ? [path] : []);
  const offered = (await box.json(["next", path])).map((step) => step.id);
  expect(offered).toEqual(expected.needs_resume ? [] : expected.next);
  await box.json(["status", path]);
  expect(box.read(path)).toBe(original);
  if (!expected.listed_by_check) return;

  const { dispatch } = await box.json(["session", "resume", path]);
  expect(dispatch.map((step) => step.id)).toEqual(expected.next);
  scriptAgent(box);
  expect(await outcomeOf(box, ["resume", path])).toMatchObject({ exit: 0, status: "completed" });
});

test("the first change adopts the file, keeps its bytes and its fields, and names the directory", async () => {
  const { box, path, folder } = withLegacyRun("mid-way");
  const legacy = { ...JSON.parse(box.read(path)), _loop_audit: 1, my_note: "keep me" };
  legacy.steps.audit.prompt = "Audit {{ today }} as typed";
  const original = box.read(box.write(path, JSON.stringify(legacy, null, 2)));
  expect((await box.json(["next", path]))[0].prompt).toBe("Audit {{ today }} as typed");

  expect((await box.wfe(["update", path, "audit", "failed", "no"])).stderr).toContain(box.project);
  expect(await box.json(["failure", path, "audit"])).toEqual({ action: "goto", target_step: "fix", loop_count: 2 });

  const kept = readdirSync(folder).filter((name) => name.startsWith("original-"));
  expect(kept.map((name) => box.read(join(folder, name)))).toEqual([original]);
  const adopted = JSON.parse(box.read(path));
  const { steps, updated_at: _changed, ...same } = legacy;
  expect(adopted).toMatchObject({ ...same, _loop_audit: 2, format: 2, step_order: Object.keys(steps) });
  expect(adopted.steps.commit).toEqual(steps.commit);
});

test("a new run file has every field that engine.py writes, with its prompts filled in", async () => {
  const box = sandbox();
  cpSync(join(DATA, "templates"), join(box.home, "workflows/templates"), { recursive: true });
  const { run_path } = await box.json(["create", "review-chain", "target=stats.py", "focus=空输入"]);
  const { created_at, updated_at, ...theirs } = JSON.parse(box.read(join(DATA, "legacy-runs", LEGACY[0].file)));
  const ours = JSON.parse(box.read(run_path));
  expect(ours).toMatchObject(theirs);
  expect(ours.created_at).toMatch(/^\d{4}-\d\d-\d\dT[\d:.]+$/);
  expect(run_path).toMatch(/runs\/run_review-chain_\d{8}_\d{6}\.json$/);
});

test("a paused run goes on when its step is marked running by hand, with fresh tries", async () => {
  const { box, path } = withLegacyRun("paused");
  await box.json(["update", path, "fix", "running"]);
  expect(await box.json(["status", path])).toMatchObject({
    status: "running",
    steps: { fix: { status: "running", attempts: 1 } },
  });
});

test("a step that was left running is offered again once it is marked pending", async () => {
  const { box, path } = withLegacyRun("left-running");
  expect((await box.wfe(["next", path])).stderr).toContain("wfe session resume");
  await box.json(["update", path, "web", "pending"]);
  expect((await box.json(["next", path]))[0]).toMatchObject({ id: "web", prompt: expect.stringContaining("被中断") });
});
