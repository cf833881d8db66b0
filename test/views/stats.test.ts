import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseSince, periodsBetween } from "../../src/views/stats-periods.ts";
import { REWORK, site } from "../web/dashboard.ts";

const LEGACY = "run_research-chain_20261225_074809.json";

test("stats sums up runs by template, past a damaged file, and never takes an unknown cost for 0", async () => {
  const box = site();
  expect((await box.wfe(["stats"])).stderr).toContain("No runs yet");
  box.template("rework", REWORK);
  box.template("broken", "steps: [{ id: a, run: 'false' }]");
  const [waiting] = await Promise.all([box.run("rework", "task=cart"), box.run("broken")]);
  const runs = join(box.home, "workflows/runs");
  mkdirSync(runs, { recursive: true });
  const legacy = JSON.parse(box.read(join(__dirname, "../data/legacy-runs", LEGACY)));
  writeFileSync(join(runs, LEGACY), JSON.stringify({ ...legacy, created_at: "2020-03-04T10:00:00" }));
  copyFileSync(__filename, join(runs, "run_damaged_20200101_000000.json"));

  const { stdout, stderr } = await box.wfe(["stats", "--json"]);
  const stats = JSON.parse(stdout);
  expect(stderr).toContain("run_damaged_20200101_000000.json");
  expect(stats).toMatchObject({ runs: 3, failed: 1, rejections: 1, cost_usd: 1, tokens: null, period: "year" });
  expect(stats.templates).toMatchObject([
    { template: "broken", failed: 1, cost_usd: 0, unpriced_attempts: 0 },
    { template: "research-chain", cost_usd: null },
    { template: "rework", unfinished: 1, rejections: 1, cost_usd: 1 },
  ]);
  expect(stats.periods[0]).toMatchObject({ start: "2020-01-01T00:00:00.000", runs: 1, cost_usd: null });
  expect((await box.wfe(["stats"])).stdout).toMatch(/research-chain .* \$\?\n.*\nIn all +3 .* ≥\$1\.00\n$/);

  await box.wfe(["cancel", waiting]);
  const recent = JSON.parse((await box.wfe(["stats", "--since", "7d", "--json"])).stdout);
  expect(recent).toMatchObject({ runs: 2, failed: 1, cancelled: 1, unfinished: 0, unpriced_attempts: 0 });
  expect(recent.periods.reduce((sum, { runs }) => sum + runs, 0)).toBe(2);
});

test("--since takes a length of time or a date, and periods follow the local calendar", () => {
  const now = new Date(2026, 3, 15, 9, 30).getTime();
  expect(parseSince("12h", now)).toBe(now - 12 * 3_600_000);
  for (const typed of ["7", "", "-1d", "soon", "2026-02-30"]) expect(() => parseSince(typed, now)).toThrow(/neither/);

  const weeks = periodsBetween(parseSince("2026-01-01", now), now);
  expect([weeks.unit, weeks.starts.length]).toEqual(["week", 16]);
  expect(new Set(weeks.starts.map((at) => `${new Date(at).getDay()} ${new Date(at).getHours()}`))).toEqual(
    new Set(["1 0"]),
  );
});
