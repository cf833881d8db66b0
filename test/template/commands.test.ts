import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

const titled = (name) => `name: ${name}\nsteps: [{ id: a, prompt_template: Go }]\n`;

test("a project cannot take over a known name, and the user is told of its file", async () => {
  const box = sandbox();
  box.write(".workflows/fix-chain.yaml", titled("project"));
  box.write(".workflows/own.yml", titled("own"));
  const { stdout, stderr } = await box.wfe(["parse", "fix-chain"]);
  expect(JSON.parse(stdout).name).toBe("fix-chain");
  expect(stderr).toContain(".workflows/fix-chain.yaml is hidden by");
  box.template("fix-chain", titled("user"));
  const nameOf = async (ref) => (await box.json(["parse", ref])).name;
  const refs = [
    "fix-chain",
    "fix-chain.yaml",
    ".workflows/fix-chain.yaml",
    "own",
    "~/mem/mem/workflows/templates/fix-chain",
  ];
  expect(await Promise.all(refs.map(nameOf))).toEqual(["user", "user", "project", "own", "user"]);
});

test.each([
  ["fix-chian", "fix-chain"],
  ["review", "review-chain"],
  ["here", "./here.yaml"],
  ["./her.yaml", "./here.yaml"],
])("the unknown template %s suggests %s", async (ref, guess) => {
  const box = sandbox();
  box.write("here.yaml", titled("here"));
  expect(await box.wfe(["parse", ref])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`mean "${guess}"?`),
  });
});

test("list shows every template once, marks the broken and the hidden, and leaves out test files", async () => {
  const box = sandbox();
  box.template(
    "mine",
    `description: Mine\ninputs: [{ name: a, required: true }, { name: b, default: "{{today}}" }]\n${titled("x")}`,
  );
  box.template("mine.test", "cases: []");
  box.template("broken", "steps: [");
  box.write(".workflows/mine.yaml", titled("y"));
  const listed = await box.json(["list", "--json"]);
  expect(listed.filter(({ source }) => source === "bundled")).toHaveLength(14);
  const inputs = [
    { name: "a", required: true },
    { name: "b", required: false, default: "{{ today }}" },
  ];
  expect(listed.filter(({ source }) => source !== "bundled")).toMatchObject([
    { name: "broken", source: "user", valid: false },
    { name: "mine", source: "user", valid: true, hidden: false, description: "Mine", inputs },
    { name: "mine", source: "project", hidden: true },
  ]);
  expect((await box.wfe(["list"])).stdout).toMatch(
    /broken +Has errors.*\n {2}mine +Mine {2}a=… \[b=…\]\n.*mine +Hidden/s,
  );
});

test("validate checks all of the user's templates, and --strict fails on a warning", async () => {
  const box = sandbox();
  box.template("good", titled("good"));
  box.write(".workflows/doubtful.yaml", `owner: me\n${titled("doubtful")}`);
  const { status, stdout } = await box.wfe(["validate"]);
  expect(stdout).toMatch(/good.yaml: valid\n.workflows\/doubtful.yaml: valid, 1 warning\n$/);
  expect([status, (await box.wfe(["validate", "--strict"])).status]).toEqual([0, 1]);
});

test("validate --json answers in JSON for a file that is missing or is not text", async () => {
  const box = sandbox();
  box.write("picture.yaml", Buffer.alloc(64));
  const { status, stdout } = await box.wfe(["validate", "--json", "ghost", "picture.yaml"]);
  const faults = [/no template "ghost"/, /not text/].map((cause) => ({
    line: 1,
    message: expect.stringMatching(cause),
  }));
  expect(JSON.parse(stdout)).toMatchObject({ ok: false, faults });
  expect(status).toBe(1);
});

test.each(["en", "zh"])(
  "a new template is valid, leads an editor to the schema, and is never overwritten (%s)",
  async (language) => {
    const box = sandbox({ WFE_LANG: language });
    const { path } = await box.json(["new", "my: chain", "--json"]);
    expect(path).toBe(join(box.home, "workflows/templates/my: chain.yaml"));
    expect((await box.wfe(["validate", "--strict", "my: chain"])).status).toBe(0);
    const [, address] = /^# yaml-language-server: \$schema=(.*)\n/.exec(box.read(path));
    expect(JSON.parse(box.read(fileURLToPath(address))).required).toEqual(["steps"]);
    box.write(path, "edited");
    expect((await box.wfe(["new", "my: chain", "--from", "fix-chain"])).status).toBe(1);
    expect(box.read(path)).toBe("edited");
  },
);

test("a copy keeps its comments, takes its new name, and still finds what it includes", async () => {
  const box = sandbox();
  box.write("parts/inner.yaml", titled("inner"));
  box.write("parts/outer.yaml", "name: outer # The title\nsteps:\n  - { id: a, workflow: ./inner.yaml }\n");
  const { path } = await box.json(["new", ".workflows/copy", "--from", "parts/outer.yaml", "--json"]);
  expect(box.read(path)).toMatch(/\nname: copy # The title\n.*workflow: ..\/parts\/inner.yaml }/s);
  expect((await box.json(["parse", "copy"])).steps).toEqual(["a"]);
});

test.each(["jobs: many", "jobs: [", "\tjobs: 2"])("the fault in %j is told in the settings' language", async (line) => {
  const box = sandbox();
  box.write(join(box.home, "workflows/config.yaml"), `${line}\nlanguage: "zh"\n`);
  const { status, stderr } = await box.wfe(["create", "fix-chain", "task=x"]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/config\.yaml:\d+:\d+ .*[\u4e00-\u9fff]/)]);
});
