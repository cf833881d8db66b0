import { beforeAll, expect } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { team, temporal, test } from "../support/temporal.ts";

const crew = team();
beforeAll(() => temporal && crew.hire());

test("review-chain on a worker resolves its scope to the user's uncommitted work", async () => {
  const box = crew.client({ answer: "41\n" });
  box.write("answer", "43\n");
  crew.script({ security: [{ summary: "It is 42" }] });

  const run = await outcomeOf(box, ["run", "review-chain", "fix=false", "--temporal"]);

  expect([run.status, run.outputs?.security], run.stderr).toEqual(["completed", "It is 42"]);
  expect(crew.callsOf("design")[0].brief).toMatch(/the uncommitted changes.*-41\n\+43/s);
});
