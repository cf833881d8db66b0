// The `activity` filter, and daily-close-chain, which reads it.
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

const TELLS =
  'inputs: [{ name: date, default: "{{ today }}" }]\nsteps: [{ id: a, run: [echo, "{{ date | activity }}"] }]';

function commitAt(box, folder, time, subject) {
  box.env.GIT_COMMITTER_DATE = time;
  box.git(["commit", "--allow-empty", "-m", subject], folder);
  delete box.env.GIT_COMMITTER_DATE;
}

/** A repository in which a run has worked. */
async function workedIn(box, name) {
  const folder = join(box.root, name);
  box.repository({ "src/file": "" }, folder);
  box.template("work", 'inputs: [{ name: task }]\nsteps: [{ id: a, run: "true" }]');
  await box.json(["run", "work", `task=Mend ${name}`, "--json"], { cwd: join(folder, "src") });
  return folder;
}

test("daily-close-chain is told that day's commits on every branch of every repository that it can still read", async () => {
  const box = sandbox({ TZ: "Asia/Shanghai" });
  const [shop, gone] = [await workedIn(box, "我的 shop"), await workedIn(box, "gone")];
  box.repository();
  commitAt(box, box.project, "2025-03-01T12:00:00+08:00", "Where it is started");
  commitAt(box, shop, "2025-02-28T16:00:00Z", "The first minute");
  commitAt(box, shop, "2025-02-28T15:59:59Z", "The day before");
  box.git(["switch", "-c", "side"], shop);
  commitAt(box, shop, "2025-03-01T23:59:59+08:00", "另一个分支");
  commitAt(box, shop, "2025-03-02T00:00:00+08:00", "The day after");
  box.git(["switch", "main"], shop);
  box.git(["worktree", "add", join(box.root, "second tree"), "side"], shop);
  await box.json(["run", "work", "--json"], { cwd: join(box.root, "second tree") });
  rmSync(gone, { recursive: true });
  const unreadable = join(await workedIn(box, "unreadable"), ".git");
  rmSync(unreadable, { recursive: true });
  symlinkSync(".git", unreadable);

  const { run_path } = await box.json(["create", "daily-close-chain", "date=2025-03-01"]);

  const [{ prompt }] = await box.json(["next", run_path]);
  const line = (time, subject) => expect.stringMatching(`^${time} [0-9a-f]+ Test: ${subject}$`);
  expect(JSON.parse(prompt.slice(prompt.indexOf("\n{\n")))).toEqual({
    runs: [],
    repositories: [
      { path: box.project, commits: [line("12:00", "Where it is started")] },
      { path: shop, commits: [line("00:00", "The first minute"), line("23:59", "另一个分支")] },
    ],
  });
});

test("it lists the day's other runs", async () => {
  const box = sandbox();
  const shop = await workedIn(box, "shop");
  box.template("t", TELLS);
  const [{ created_at }] = await box.json(["runs", "--json"]);

  const { steps } = await box.json(["run", "t", `date=${created_at}`, "--json"]);

  expect(JSON.parse(steps.a.result).runs).toMatchObject([
    { template: "work", status: "completed", started_in: join(shop, "src"), inputs: { task: "Mend shop" } },
  ]);
});

test("it warns of what is no date, and plan and test leave the disk alone", async () => {
  const box = sandbox();
  box.template("t", TELLS);
  box.write(join(box.home, "workflows/templates/t.test.yaml"), "cases: [{ name: it runs, path: [a] }]");
  expect((await box.json(["plan", "t", "--json"])).steps[0].command).toContain("‹date | activity›");
  await box.json(["test", "t", "--json"]);
  expect(box.exists(join(box.home, "workflows/runs"))).toBe(false);

  const { stdout, stderr } = await box.wfe(["run", "t", "date=2025-02-30", "--json"]);
  expect(JSON.parse(stdout).steps.a.result).toBe("");
  expect(stderr).toContain('"2025-02-30" is not a date');
});
