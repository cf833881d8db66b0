import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../mcp/connect.ts";
import { ROOT, until } from "../support/sandbox.ts";
import { site } from "../web/dashboard.ts";

const GATE = "steps: [{ id: gate, approval: Go? }]";
const GATE_THEN = (step) => `steps: [{ id: gate, approval: Go? }, { id: last, depends_on: gate, ${step} }]`;

function project(template) {
  const box = site();
  box.repository();
  box.settings({ provider: "idle", providers: { idle: { command: ["true"] } } });
  box.template("t", template);
  /** The run's trees, without the user's own. */
  const trees = () => [...box.git(["worktree", "list", "--porcelain"]).matchAll(/^worktree (.*)/gm)].slice(1);
  return { ...box, trees: () => trees().map(([, path]) => path) };
}

async function pausedAtGate(template) {
  const box = project(template);
  expect((await box.wfe(["run", "t", "--worktree"])).status).toBe(3);
  expect(box.trees()).toHaveLength(1);
  return box;
}

const approve = (box) => box.json(["approve", "run_t", "gate", "--json"]);

const WAYS_TO_COMPLETE = {
  "wfe approve": [GATE, approve],
  "wfe session resume --skip": [GATE, (box) => box.json(["session", "resume", "run_t", "--skip", "gate"])],
  "MCP's approve": [
    GATE,
    async (box) => (await connect(box)).call("approve", { run: "run_t", step: "gate", approved: true }),
  ],
  "the dashboard": [
    GATE,
    async (box) => {
      const { run_path } = await box.json(["show", "run_t", "--json"]);
      const answer = { step: "gate", attempt: 1, approved: true };
      await (await box.serve()).api(`runs/${basename(run_path, ".json")}/answer`, answer);
    },
  ],
  "the library": [
    GATE,
    ({ home }) => createRequire(__filename)(ROOT).resume("run_t", { home, answers: { gate: { approved: true } } }),
  ],
  "wfe update": [
    GATE_THEN("prompt_template: x"),
    (box) => approve(box).then(() => box.json(["update", "run_t", "last", "completed"])),
  ],
  "wfe session report, after the step's check": [
    GATE_THEN("prompt_template: x, verify: 'true'"),
    async (box) => {
      await approve(box);
      const { dispatch } = await box.json(["session", "next", "run_t"]);
      await box.json(["session", "report", dispatch[0].ticket, "completed", "Done"]);
    },
  ],
  "wfe next, which runs the last command": [
    GATE_THEN("run: 'true'"),
    (box) => approve(box).then(() => box.json(["next", "run_t"])),
  ],
};

test.each(Object.entries(WAYS_TO_COMPLETE))(
  "a run that is completed by %s loses its tree and keeps its branch",
  async (_way, [template, complete]) => {
    const box = await pausedAtGate(template);
    await complete(box);
    expect(box.trees()).toEqual([]);
    expect((await box.json(["status", "run_t"])).status).toBe("completed");
    expect(box.git(["branch", "--list", "wfe/*"])).toContain("wfe/run_t");
  },
);

test("a tree that holds work stays; once it is clean, a resume removes it and a mere look does not", async () => {
  const box = await pausedAtGate(GATE);
  const [tree] = box.trees();
  box.write(join(tree, "draft.txt"), "mine\n");
  await approve(box);
  expect(box.read(join(tree, "draft.txt"))).toBe("mine\n");
  box.git(["clean", "-f"], tree);
  await box.json(["status", "run_t"]);
  expect(box.trees()).toEqual([tree]);
  await box.json(["resume", "run_t", "--json"]);
  expect(box.trees()).toEqual([]);
});

test("an approval leaves the tree to a step that still runs in it", async () => {
  const box = project(
    `steps:
      - { id: gate, approval: Go? }
      - { id: slow, run: 'touch ~/started; until test -e ~/go; do sleep 0.05; done; cat README.md' }`,
  );
  const { done } = box.start(["run", "t", "--worktree"]);
  await until(() => box.exists(join(box.userHome, "started")));
  await approve(box);
  expect(box.trees()).toHaveLength(1);
  box.write(join(box.userHome, "go"), "");
  expect((await done).status).toBe(0);
  expect(box.trees()).toEqual([]);
});
