import { expect } from "vitest";
import { connect } from "../mcp/connect.ts";
import { team, test } from "../support/temporal.ts";

test("an MCP client answers a server's approval in a form, and cancels the run", async () => {
  const crew = team();
  await crew.hire();
  const box = crew.client();
  box.template(
    "t",
    `
    steps:
      - { id: ok, approval: Ship? }
      - { id: long, depends_on: ok, run: sleep 600 }`,
  );
  const run = await box.detach("t");
  await box.reaches(run, "paused");
  const onForm = ({ params }) => ({ action: "accept", content: { decision: "approve", comment: params.message } });
  const { call } = await connect(box, { onForm });

  expect(await call("next", { run })).toMatchObject({
    status: "running",
    answered: [{ id: "ok", approved: true, comment: "t · ok\nShip?" }],
  });
  await box.reaches(run, ({ steps }) => steps.long.status === "running");
  expect(await call("cancel", { run })).toMatchObject({ status: "failed", steps: { ok: { status: "completed" } } });
  expect((await box.json(["status", run])).steps.long.status).not.toBe("running");
  expect((await call("list")).runs).toEqual([]);
});
