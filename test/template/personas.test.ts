// Which persona a step gets, what its front matter decides, and which template a name means.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { claudeTurn, toolResultsOf, withClaude } from "../support/agent-clis.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

const agentFile = (name, body, header = "") => `---\nname: ${name}\ndescription: A test\n${header}\n---\n${body}\n`;

/** The brief of a step with these keys, and the warnings. */
async function planned(box, keys, options) {
  box.template("t", `steps: [{ id: a, ${keys}, prompt_template: Go }]`);
  const { status, stdout, stderr } = await box.wfe(["plan", "t", "--json"], options);
  expect(status, stderr).toBe(0);
  return { brief: JSON.parse(stdout).steps[0].brief, stderr };
}

describe("a persona", () => {
  test.each(["agent: tetsu, type: 蚁工", "agent: tetsu"])("of the user's wins in any folder: %s", async (keys) => {
    const box = sandbox();
    expect((await planned(box, keys)).brief).toContain(box.read(join(ROOT, "personas/en/蚁工/tetsu/WhoAmI.md")));
    box.write(join(box.userHome, ".claude/agents/builder.md"), agentFile("tetsu", "Among my agents"));
    expect((await planned(box, keys)).brief).toContain("Among my agents");
    box.write(join(box.home, "agents/Team/Worker/tetsu/WhoAmI.md"), "In my vault");
    expect(await planned(box, keys)).toEqual({ brief: expect.stringContaining("In my vault"), stderr: "" });
  });

  test("of which the user has two is chosen by the type, or else not at all", async () => {
    const box = sandbox();
    for (const type of ["Old", "Worker"]) box.write(join(box.home, "agents", type, "tetsu/WhoAmI.md"), `The ${type}`);
    expect(await planned(box, "agent: tetsu, type: Worker")).toEqual({
      brief: expect.stringContaining("The Worker"),
      stderr: "",
    });
    const { brief, stderr } = await planned(box, "agent: tetsu, type: 蚁工");
    expect(brief).not.toMatch(/The (Old|Worker)/);
    expect(stderr).toMatch(/several personas called "tetsu".*Old\/tetsu.*Worker\/tetsu/s);
    expect((await box.json(["validate", "t", "--json"])).faults[0].message).toContain("several personas");
  });

  test("is found from a subfolder, by its name, nearest first, and never above the repository", async () => {
    const box = sandbox();
    box.repository({ "a/b/file": "" });
    box.env.CLAUDE_CONFIG_DIR = join(box.root, "config");
    const brief = async () => (await planned(box, "agent: 评审", { cwd: join(box.project, "a/b") })).brief;
    box.write(join(box.root, ".claude/agents/评审.md"), "Above the repository");
    expect(await brief()).not.toContain("Above the repository");
    box.write(join(box.root, "config/agents/mine.md"), agentFile("评审", "The user's"));
    expect(await brief()).toContain("The user's");
    box.write(".claude/agents/a-picture.md", Buffer.from("89504e470d0a1a0a0000000d4948445200", "hex"));
    symlinkSync(".", join(box.project, ".claude/agents/circle"));
    box.write(".claude/agents/team/critic.md", agentFile('"评审" # reviews', "At the root"));
    expect(await brief()).toContain("At the root");
    box.write("a/.claude/agents/other.md", agentFile("评审", "The nearest"));
    expect(await brief()).toContain("The nearest");
  });
});

describe("a persona's front matter", () => {
  /** For each header, what a step with that persona and these keys is run with, as `access model`. */
  async function runWith(headers, keys = "") {
    const box = sandbox();
    const says = `printf '{"outcome": "completed", "summary": "%s %s"}' "$WFE_ACCESS" "$WFE_MODEL"`;
    box.settings({ provider: "says", providers: { says: { command: ["sh", "-c", `cat >/dev/null; ${says}`] } } });
    for (const [at, header] of headers.entries()) box.write(`.claude/agents/${at}.md`, agentFile(`p${at}`, "", header));
    const steps = headers.map((_, at) => `{ id: s${at}, agent: p${at}, prompt_template: Go, ${keys} }`);
    box.template("inner", `steps: [${steps}]`);
    box.template("t", "steps: [{ id: in, workflow: inner }]");
    const { stdout, stderr } = await box.wfe(["run", "t", "--json"]);
    return { got: headers.map((_, at) => JSON.parse(stdout).steps[`in/s${at}`].result.trim()), stderr };
  }

  test("gives the access and the model, however it is written", async () => {
    const cases = {
      "tools: Read, Grep\nmodel: opus": "read opus",
      'tools: ["Read", "Edit"]\nmodel: "haiku" # cheap': "edit haiku",
      "tools:\n  - Read\n\n  # - Bash\n  - Write\nmodel: Opus": "edit opus",
      "tools:\n- Read\n- Bash\n- Edit\nmodel: inherit": "full",
      "tools: >-\n  Read Grep\n  Bash": "read",
      "tools: Read, Edit, Bash(npm test:*)": "edit",
      "disallowedTools: Write, Edit": "read",
      "disallowedTools: [Bash]": "edit",
      "tools: Read, Write\ndisallowedTools: Write": "read",
      'tools: "*"\nmodel:': "full",
      "tools: []": "read",
      "tools:": "full",
      'Examples: <example>Context: a\nuser: "it: fails\n</example>\ntools: Read\r\nmodel: opus\r': "read opus",
      "hooks:\n  model: opus\n  tools: Read": "full",
    };
    const { got, stderr } = await runWith(Object.keys(cases));
    expect(got).toEqual(Object.values(cases));
    expect(stderr).not.toContain("not understood");
  });

  test("yields to the step", async () => {
    const header = ["tools: Read\nmodel: opus"];
    expect((await runWith(header, "access: edit, model: haiku")).got).toEqual(["edit haiku"]);
    expect((await runWith([...header, "model: kimi-k2"], "provider: says")).got).toEqual(["read", "full kimi-k2"]);
  });

  test("that makes no sense draws a warning", async () => {
    const { got, stderr } = await runWith(["tools: 搜索、写作\nmodel: the best one"]);
    expect(got).toEqual(["full"]);
    expect(stderr).toMatch(/"tools: 搜索、写作" in .*0\.md is not understood.*"model: the best one"/s);
  });

  test("that cannot be read stops only a step that runs", async () => {
    const box = sandbox();
    box.write(".claude/agents/critic.md", Buffer.from("89504e470d0a1a0a0000000d4948445200", "hex"));
    box.template("t", "inputs: [{ name: deep }]\nsteps: [{ id: a, agent: critic, when: deep, prompt_template: Go }]");
    const stderr = expect.stringMatching(/critic\.md is not text/);
    expect(await box.wfe(["run", "t"])).toMatchObject({ status: 0, stderr });
    box.settings({ provider: "never", providers: { never: { command: ["touch", "called"] } } });
    expect((await box.wfe(["run", "t", "deep=yes"])).status).toBe(1);
    expect(box.exists("called")).toBe(false);
  });

  test("holds for a subagent", async () => {
    const box = sandbox();
    box.write(join(box.userHome, ".claude/agents/wfe-reader.md"), box.read(join(ROOT, "plugin/agents/wfe-reader.md")));
    box.write(".claude/agents/critic.md", agentFile("critic", "Judge.", "tools: Read, Grep\nmodel: opus"));
    box.template("t", "steps: [{ id: a, agent: critic, prompt_template: Go }]");
    const { dispatch } = await box.json(["session", "start", "t"]);
    expect(dispatch).toMatchObject([{ model: "opus", subagent_type: "wfe-reader" }]);
  });

  test("lets claude run the commands that it lists, unless the user has set a ceiling", async () => {
    const box = sandbox();
    box.write(".claude/agents/critic.md", agentFile("critic", "Judge.", "tools: Read, Bash\nmodel: opus"));
    box.template("t", "steps: [{ id: a, agent: critic, prompt_template: Go }]");
    const { bash, write, report } = claudeTurn;
    const turns = [bash("expr 6000 + 42"), write(join(box.project, "written"), "x"), report("completed", "Judged")];
    const model = await withClaude(box, [{ turns }]);
    const printed = async (...flags) => {
      await box.json(["run", "t", "--json", ...flags]);
      const request = model.requests.findLast(({ step }) => step === 2);
      expect(request.body.model).toContain("opus");
      return toolResultsOf(request)[0];
    };
    expect(await printed()).toContain("6042");
    expect(await printed("--access", "read")).not.toContain("6042");
    expect(box.exists("written")).toBe(false);
  });
});

describe("a template", () => {
  test("of the project is found from a subfolder, and runs there", async () => {
    const box = sandbox();
    box.repository({ ".workflows/team.yaml": "steps: [{ id: a, run: pwd }]", "src/deep/file": "" });
    const cwd = join(box.project, "src/deep");
    expect((await box.json(["run", "team", "--json"], { cwd })).steps.a.result).toBe(cwd);
    expect((await box.wfe(["list"], { cwd })).stdout).toContain("team");
  });

  test("outside git is found in the user's own folders only", async () => {
    const box = sandbox();
    for (const folder of [box.root, join(box.userHome, "thesis")]) {
      box.write(join(folder, ".workflows/team.yaml"), "steps: [{ id: a, run: pwd }]");
      box.write(join(folder, "part/file"), "");
    }
    expect((await box.wfe(["parse", "team"], { cwd: join(box.userHome, "thesis/part") })).status).toBe(0);
    expect((await box.wfe(["parse", "team"], { cwd: join(box.root, "part") })).stderr).toContain("no template");
  });

  test.each([
    ["fix-chain", "Mend with care: it"],
    ["../earlier-install/templates/en/fix-chain.yaml", "Mend with care: it"],
    ["templates/en/fix-chain.yaml", "Fix: it"],
  ])("that was started as %s is reloaded as %j", async (reference, prompt) => {
    const box = sandbox();
    box.write("../earlier-install/dist/wfe.js", "");
    if (reference.includes("/")) box.write(reference, box.read(join(ROOT, "templates/en/fix-chain.yaml")));
    const { run_path: run } = await box.json(["create", reference, "task=it"]);
    const { path } = await box.json(["new", "fix-chain", "--from", "fix-chain", "--json"]);
    box.write(path, box.read(path).replace("Fix: {{", "Mend with care: {{"));
    const { dispatch } = await box.json(["session", "resume", run, "--reload"]);
    expect(box.read(dispatch[0].brief_path)).toContain(prompt);
  });
});
