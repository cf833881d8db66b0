import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { runScenario } from "./scenario.mjs";

test("a short seeded run of the crash harness finds nothing", { timeout: 600_000 }, async () => {
  const flags = ["--kills", "20", "--every", "40", "--git-every", "25", "--git", "run,undo", "--jobs", "3"];
  const { stdout } = await promisify(execFile)(process.execPath, [join(__dirname, "harness.mjs"), ...flags]);
  const { faults, random, atWrites, inGit } = JSON.parse(stdout);
  const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count);
  expect(faults).toEqual([]);
  expect(total(random)).toBeGreaterThanOrEqual(20);
  expect(total(atWrites)).toBeGreaterThanOrEqual(6);
  expect(Object.keys(inGit)).toEqual(expect.arrayContaining(["run", "commit", "undo"]));
});

test("so does one for wfe merge and for isolated steps", { timeout: 600_000 }, async () => {
  const flags = ["--kills", "0", "--every", "0", "--git-every", "60", "--git", "merge,isolated", "--jobs", "2"];
  const { stdout } = await promisify(execFile)(process.execPath, [join(__dirname, "harness.mjs"), ...flags]);
  expect(JSON.parse(stdout)).toMatchObject({
    faults: [],
    inGit: { merge: expect.any(Number), isolated: expect.any(Number) },
  });
});

const ON_FIRST_OUTPUT = { only: "writeFileSync .*\\.log$", write: 1 };

// The reaping is taken out by way of /proc.
test.each(
  [
    ["sync", "loop", [{ whom: "power", ...ON_FIRST_OUTPUT, write: 3 }], /the run is lost/],
    ["lock", "nesting", [], /damaged|no approval is due/],
    ["reaping", "loop", [{ whom: "driver", ...ON_FIRST_OUTPUT }], /two attempts alive at once|processes are left/],
  ].filter(([without]) => without !== "reaping" || process.platform === "linux"),
)("the same crashes do harm only once the %s is taken out", async (without, template, crashes, fault) => {
  // A power cut then keeps no byte that was not synced, and nobody contests a resume.
  const plan = { template, crashes, random: () => 0.4 };
  const [sound, weakened] = await Promise.all([runScenario(plan), runScenario({ ...plan, without })]);
  expect(sound).toMatchObject({ faults: [], hits: crashes });
  expect(weakened.faults.join("\n")).toMatch(fault);
});
