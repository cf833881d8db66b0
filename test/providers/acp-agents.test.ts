// Where gemini-cli, qwen-code and opencode differ. `npm test` replays their recordings, which also checks every answer
// that wfe gives them. Files and the model's requests can be checked only with the real programs (test/agents).
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ACP_AGENTS, ARE_REAL, RECORDINGS, withAgent } from "../agents/agents.ts";
import { USAGE } from "../agents/models.mjs";
import { sandbox } from "../support/sandbox.ts";
import { oneCall } from "./one-call.ts";

const DONE = { report: ["completed", "done"] };

const tokensOfRequests = (count) => ({
  input: count * (USAGE.input - USAGE.cached),
  output: count * USAGE.output,
  cache_read: count * USAGE.cached,
  cache_write: 0,
});

function project() {
  const box = sandbox();
  box.repository();
  box.write("../run/result.txt", "an earlier result");
  return box;
}

/** One call of the agent, recorded as `scene`. */
const playerOf = (name) => async (box, scene, moves, options) => {
  const { provider, ...agent } = await withAgent(box, name, scene, moves);
  return { ...(await oneCall(box, provider, options)), ...agent };
};

describe.each(ACP_AGENTS)("%s", (name) => {
  const usualModel = { gemini: "gemini-2.5-pro", qwen: "usual", opencode: "mock/usual" }[name];
  const play = playerOf(name);

  test("a full step runs any command, which the log shows once, and its tokens are counted at no price", async () => {
    const box = project();
    const shell = "echo x > new && git add new && git commit -q -m '修复 [1]'";
    const end = await play(box, "full", [{ shell }, { report: ["completed", "已修复", { files: ["new"] }] }]);
    expect([end.end, end.result]).toEqual(["completed", { text: "已修复", data: { files: ["new"] } }]);
    expect(end.log.split("\nThat is all.")[0]).toBe(`$ ${shell}`);
    expect([end.tokens, end.costUsd]).toEqual([tokensOfRequests(name === "opencode" ? 1 : 2), undefined]);
    expect(end.noted.model).toBe(usualModel);
    expect(end.tools).toEqual({ edited: [], ranCommand: true, ranGit: true });
    if (ARE_REAL) expect(box.git(["log", "-1", "--format=%s"])).toBe("修复 [1]");
  });

  test("its name is a provider that needs no settings", async () => {
    const box = project();
    await withAgent(box, name, "built-in", [DONE]);
    expect(await oneCall(box, name)).toMatchObject({ end: "completed" });
  });

  test("a read step reads the run's folder, runs what it allows, and reports after its refusals", async () => {
    const box = project();
    const moves = [
      { read: join(box.root, "run/result.txt") },
      { shell: "git log -1" },
      { shell: "touch allowed too" },
      { shell: "touch allowed; touch chained" },
      { write: join(box.project, "written") },
      { report: ["failed", "I may not."] },
    ];
    const end = await play(box, "read", moves, { access: "read", allow: ["touch allowed *"] });
    expect(end.end, end.result.text).toBe("failed");
    expect(end.result.text.split("\n")).toEqual([
      "I may not.",
      expect.stringMatching(/^Denied: \$ touch allowed; touch chained .*`allow: /),
      `Denied: Edit ${box.project}/written (give the step \`access: edit\`)`,
    ]);
    expect(end.tools).toEqual({ edited: [], ranCommand: true, ranGit: false });
    if (!ARE_REAL) return;
    expect(box.git(["status", "--porcelain"])).toBe("?? allowed\n?? too");
    expect(JSON.stringify(end.requests.at(-1).body)).toMatch(/an earlier result.*Author: Test/);
  });

  test("an edit step writes in its folders alone, and runs no other command", async () => {
    const box = project();
    box.write("../notes/old", "");
    const files = ["edited", "../notes/new", "../outside", "../run/forged"];
    const moves = [
      ...files.map((file) => ({ write: join(box.project, file) })),
      { shell: "touch other" },
      { say: "Hm." },
    ];
    const end = await play(box, "edit", moves, { access: "edit", dirs: ["../notes", "../missing"] });
    expect(end.end).toBe("crashed");
    expect(end.result.text).toMatch(
      /Hm\.\n(?:Denied: Edit \S+outside .*\n)?Denied: Edit \S+forged .*\nDenied: \$ touch other /,
    );
    expect(end.tools).toEqual({ edited: ["edited"], ranCommand: false, ranGit: false });
    if (ARE_REAL) expect([...files, "other"].filter(box.exists)).toEqual(["edited", "../notes/new"]);
  });

  test("a step's model is selected by its plain name, and the user's default stays", async () => {
    const end = await play(project(), "model", [DONE], { model: "other" });
    expect([end.end, end.noted.model], end.result.text).toEqual([
      "completed",
      name === "opencode" ? "mock/other" : "other",
    ]);
    expect(end.costUsd).toEqual(name === "opencode" ? expect.closeTo(0.001, 6) : undefined);
    if (!ARE_REAL) return;
    expect(end.requests.map(({ model }) => model)).toEqual(["other"]);
    expect(readFileSync(end.settingsFile, "utf8")).toContain(`"${usualModel}"`);
  });

  test("one of Claude's models gives way to the agent's own", async () => {
    const end = await play(project(), "sonnet", [DONE], { model: "sonnet" });
    expect([end.end, end.noted.model], end.result.text).toEqual(["completed", usualModel]);
    expect(end.log).toContain('no model "sonnet"');
    if (ARE_REAL) expect(end.requests.map(({ model }) => model)).toEqual([usualModel.replace("mock/", "")]);
  });

  test.each([
    ["login", 401, "Wrong key"],
    ["payment", 402, "Pay first"],
    ["balance", 400, "Insufficient Balance"],
    ["google-key", 400, "API key not valid. Please pass a valid API key."],
    ["rate-limit", 429, "Rate limit exceeded"],
  ])("%s: HTTP %i makes it unavailable", async (scene, status, message) => {
    const end = await play(project(), scene, [{ status, message }]);
    expect([end.end, end.result.text]).toEqual(["unavailable", expect.stringContaining(message)]);
  });

  test("a model that the endpoint does not have fails the attempt, where the agent tells the status", async () => {
    const end = await play(project(), "missing-model", [{ status: 404, message: "No such model" }]);
    expect(end.end).toBe(name === "opencode" ? "unavailable" : "crashed");
    expect(end.result.text).toContain("No such model");
  });

  test("a resumed conversation is loaded, and neither its report nor its tokens count again", async () => {
    const box = project();
    const first = await play(box, "before-resume", [DONE]);
    const resume = { conversation: first.noted.conversation, costUsd: 0, tokens: first.tokens };
    const end = await play(box, "resume", [{ say: "Hm." }], { resume });
    expect([end.end, end.log, end.noted.conversation]).toEqual(["crashed", "Hm.\n", resume.conversation]);
    expect(end.tokens).toEqual(tokensOfRequests(1));
    if (ARE_REAL) expect(JSON.stringify(end.requests[0].body)).toContain("That is all.");
  });
});

describe("qwen alone", () => {
  const play = playerOf("qwen");

  test("an agent that insists on what it was refused is not asked for ever", async () => {
    const end = await play(project(), "insists", [{ shell: "touch x" }], { access: "read" });
    expect(end.end).toBe("crashed");
    expect(end.result.text).toMatch(/no answer.*\nDenied: \$ touch x/);
    expect(end.tokens).toEqual(tokensOfRequests(10));
  });

  test("a full step cannot lock itself into plan mode", async () => {
    const box = project();
    const end = await play(box, "plan-mode", [
      { tool: ["enter_plan_mode", {}] },
      { write: join(box.project, "new") },
      DONE,
    ]);
    expect([end.end, end.log], end.result.text).toEqual(["completed", expect.stringMatching(/! .*enter_plan_mode/)]);
    if (ARE_REAL) expect(box.exists("new")).toBe(true);
  });
});

describe("opencode alone", () => {
  const play = playerOf("opencode");

  test("no subagent starts, whose requests nobody could answer", async () => {
    const task = ["task", { description: "Look", prompt: "Look around.", subagent_type: "explore" }];
    const end = await play(project(), "subagent", [{ tool: task }, { shell: "ls" }, DONE], { access: "edit" });
    expect([end.end, end.log], end.result.text).toEqual(["completed", expect.stringContaining("$ ls\n")]);
  });

  test("a model that it refuses fails the attempt, with those that it has", async () => {
    const end = await play(project(), "unknown-model", [DONE], { model: "otter" });
    expect([end.end, end.result.text]).toEqual(["crashed", expect.stringMatching(/not found: otter.*mock\/other/)]);
  });
});

test.each(ACP_AGENTS)("the recordings of %s hold no path but the test's own folder", (name) => {
  const texts = readdirSync(join(RECORDINGS, name)).map((file) => readFileSync(join(RECORDINGS, name, file), "utf8"));
  expect(texts.join("").match(/wfe-test-|node_modules|"\/(?!ROOT)\w+\/[^"]*/g)).toBeNull();
});
