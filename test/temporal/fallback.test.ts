import { expect } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { team, test } from "../support/temporal.ts";

test("a worker goes on with a fallback from the work done so far, and passes over one that it does not know", async () => {
  const crew = team();
  const limited = { command: ["sh", "-c", "echo half > work.txt; exit 75"] };
  await crew.hire({ settings: { provider: "limited", providers: { ...crew.settings.providers, limited } } });
  crew.script({ build: [{ sh: "echo rest >> work.txt" }] });
  const box = crew.client({ "README.md": "hello\n" });
  box.template(
    "t",
    "steps: [{ id: build, model: big, prompt_template: x }, { id: next, depends_on: build, prompt_template: x }]",
  );
  const run = await outcomeOf(box, ["run", "t", "--temporal", "--fallback", "unknown,scripted"]);
  expect(run, run.stderr).toMatchObject({ status: "completed", steps: { build: { attempts: 1 } } });
  const { attempts } = await box.json(["show", run.run_path, "--json"]);
  expect(attempts.slice(0, 3)).toMatchObject([
    { provider: "limited", model: "big", end: "unavailable" },
    { provider: "unknown", end: "unavailable" },
    { provider: "scripted", model: null, end: "completed" },
  ]);
  expect(attempts.at(-1)).toMatchObject({ step: "next", provider: "scripted" });
  expect(crew.callsOf("build")[0].brief).toContain("done part of the work");
  expect(box.onBranch("work.txt")).toBe("half\nrest");
});
