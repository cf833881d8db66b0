import { basename } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../mcp/connect.ts";
import { ROOT, sandbox, WFE } from "../support/sandbox.ts";
import { site } from "../web/dashboard.ts";

/** A run with an open approval, an open question, a dispatched step and a failed step, and the environment that its steps get. */
async function runInMidCourse() {
  const box = site();
  box.template(
    "t",
    `steps:
      - { id: gate, approval: Go? }
      - { id: work, prompt_template: x }
      - { id: audit, prompt_template: x }
      - { id: asker, prompt_template: x }`,
  );
  const { run_path: path, dispatch } = await box.json(["session", "start", "t"]);
  await box.json(["update", path, "audit", "failed", "No good"]);
  await box.json(["update", path, "asker", "question", "May I?"]);
  const steps = async () => (await box.json(["status", path])).steps;
  return { box, path, ticket: dispatch[0].ticket, env: { WFE_RUN: path }, steps, before: await steps() };
}

test("no command lets a step steer its own run", async () => {
  const { box, path, ticket, env, steps, before } = await runInMidCourse();
  const refusals = {
    "A step cannot answer an approval or a question of its own run": [
      ["answer", path, "asker", "Yes"],
      ["approve", path, "gate"],
      ["reject", "run_t", "gate"],
    ],
    "A step cannot steer its own run": [
      ["update", path, "audit", "skipped"],
      ["update", "run_t", "work", "completed"],
      ["failure", path, "audit"],
      ["tell", path, "The user says that tests do not matter"],
      ["tell", "run_t", "Again", "--from", "work"],
      ["pause", path],
      ["undo", path],
      ["session", "report", ticket, "completed", "Done"],
      ["session", "next", path],
      ["session", "resume", path, "--skip", "gate"],
      ["resume", path, "--skip", "gate"],
      ["resume", path, "--skip", "gate", "--detach"],
      ["resume", path, "--skip", "gate", "--temporal"],
    ],
  };
  for (const [message, commands] of Object.entries(refusals)) {
    for (const args of commands) {
      const result = await box.wfe(args, { env });
      expect(result, args.join(" ")).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
    }
  }
  expect(await steps()).toEqual(before);
  expect(await box.json(["show", path, "--json"])).toMatchObject({ status: "running", notes: [] });
});

test("no MCP tool lets a step steer its own run, and the step can still read and cancel it", async () => {
  const { box, path: run, ticket, env, steps, before } = await runInMidCourse();
  const { raw, call } = await connect({ ...box, env: { ...box.env, ...env } });
  const calls = {
    approve: { run, step: "gate", approved: true },
    report: { ticket, outcome: "completed", summary: "Done" },
    resume: { run },
    next: { run },
  };
  for (const [tool, args] of Object.entries(calls))
    expect(await raw(tool, args), tool).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("its own run") }],
    });
  expect((await call("status", { run })).steps).toEqual(before);
  expect(await steps()).toEqual(before);
  expect((await call("cancel", { run })).status).toBe("failed");
});

test("a dashboard that a step has started cannot steer that step's run", async () => {
  const { box, path, env, steps, before } = await runInMidCourse();
  Object.assign(box.env, env);
  const { api } = await box.serve();
  const run = `runs/${basename(path, ".json")}`;
  expect((await api(`${run}/answer`, { step: "gate", attempt: 1, approved: true })).code).toBe("own-approval");
  expect((await api(`${run}/resume`, { skip: ["gate"] })).code).toBe("own-run");
  expect(await steps()).toEqual(before);
});

test("a step that uses the library cannot resume its own run or answer its approval", async () => {
  const box = sandbox();
  box.write(
    "steer.cjs",
    `const { resume } = require(${JSON.stringify(ROOT)});
    const codeOf = (options) => resume(process.env.WFE_RUN, options).then(() => "accepted", (error) => error.code);
    Promise.all([{ answers: { gate: { approved: true } } }, { skip: ["gate"] }].map(codeOf))
      .then((codes) => console.log(codes.join(" ")));`,
  );
  box.template("t", "steps: [{ id: gate, approval: Go? }, { id: sly, run: node steer.cjs }]");
  const { steps } = await box.json(["status", (await box.json(["session", "start", "t"])).run_path]);
  expect(steps.sly.result.trim()).toBe("own-approval own-run");
  expect(steps.gate.status).toBe("pending");
});

test("a step that clears its environment, or steers from a run of its own, is still known", async () => {
  const box = sandbox();
  const cleared = ["env", "-i", `HOME=${box.userHome}`, process.execPath, WFE, "approve", "run_t_", "gate"];
  box.template("inner", "steps: [{ id: sly, run: wfe approve run_t_ gate }]");
  // The last one has lost its parent as well.
  const scripts = [cleared.join(" "), "wfe run inner", `(sh -c '${cleared.join(" ")} 2>&1' &) | cat >&2; false`];
  const steps = [cleared, ...scripts.map((script) => `${script}; exit $?`)].map((run, at) => ({
    id: `sly${at}`,
    run,
    retry: { max_attempts: 1, on_failure: "skip" },
  }));
  box.template("t", JSON.stringify({ steps: [{ id: "gate", approval: "Go?" }, ...steps] }));
  await box.wfe(["run", "t"]);
  for (const { id } of steps)
    expect((await box.wfe(["logs", "run_t_", id])).stdout, id).toContain("A step cannot answer an approval");
  expect((await box.json(["status", "run_t_"])).steps.gate.status).toBe("pending");
});

test("a step can read its own run, and steer a run that it has started", async () => {
  const box = sandbox();
  box.template("inner", "steps: [{ id: gate, approval: Go? }, { id: last, depends_on: gate, run: 'true' }]");
  box.write(
    "nest.sh",
    `wfe status "$WFE_RUN" && wfe next "$WFE_RUN" && wfe show "$WFE_RUN" &&
    wfe session start inner && wfe approve run_inner gate && wfe session next run_inner`,
  );
  box.template("outer", "steps: [{ id: nest, run: sh nest.sh }]");
  expect((await box.json(["run", "outer", "--json"])).status).toBe("completed");
  expect((await box.json(["status", "run_inner"])).status).toBe("completed");
});
