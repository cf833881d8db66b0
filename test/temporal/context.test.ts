// What only the user's machine knows, and a worker elsewhere must still get.
import { join } from "node:path";
import { expect } from "vitest";
import { team, test } from "../support/temporal.ts";

test("a worker gets the conversation, the day's activity and the persona as the user's machine has them", async () => {
  const crew = team();
  crew.script();
  await crew.hire();
  const box = crew.client();
  box.env.CLAUDE_CODE_SESSION_ID = "id";
  box.write(join(box.userHome, ".claude/projects/p/id.jsonl"), '{"type": "user", "message": {"content": "Use tabs"}}');
  box.write(".claude/agents/team/any.md", "---\nname: critic\ntools: Read\n---\nYou find faults.\n");
  box.template("earlier", 'steps: [{ id: a, run: "true" }]');
  box.template(
    "t",
    `
    inputs: [{ name: date }]
    steps:
      - { id: said, run: [cat, "{{ run.conversation }}"] }
      - { id: done, run: [echo, "{{ date | activity }}"] }
      - { id: judge, agent: critic, prompt_template: Go }
    `,
  );
  await box.json(["run", "earlier", "--json"]);
  const [{ created_at }] = await box.json(["runs", "--json"]);

  const { status, stdout, stderr } = await box.wfe(["run", "t", `date=${created_at}`, "--temporal", "--json"]);

  expect(status, stderr).toBe(0);
  expect(stderr).toContain("the conversation's recent text goes to");
  const { said, done } = JSON.parse(stdout).steps;
  expect(said.result).toBe("## User\n\nUse tabs");
  expect(JSON.parse(done.result).runs).toMatchObject([{ template: "earlier" }]);
  expect(crew.callsOf("judge")).toMatchObject([
    { env: { WFE_ACCESS: "read" }, brief: expect.stringContaining("You find faults.") },
  ]);
});
