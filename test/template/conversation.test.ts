// `run.conversation`, from transcripts that the real claude writes.
import { execFile, execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { claudeTurn, DUMMY_KEY, withClaude } from "../support/agent-clis.ts";
import { sandbox, until, WFE } from "../support/sandbox.ts";

const PERMISSIONS = ["--permission-mode", "manual", "--allowedTools=Bash"];
const READS = 'steps: [{ id: a, run: [printf, "%s", "{{ run.conversation }}"] }]';

/** Claude Code writes its transcript a moment late, and a scripted model answers at once. */
const afterTranscriptHas = (text, command) =>
  claudeTurn.bash(
    `until grep -q '"content":"[^"]*${text}' "\${CLAUDE_CONFIG_DIR:-$HOME/.claude}"/projects/*/$CLAUDE_CODE_SESSION_ID.jsonl; do sleep 0.1; done; ${command}`,
  );

const runsFolder = (box) => join(box.home, "workflows/runs");
const keptFiles = (box) =>
  readdirSync(runsFolder(box), { recursive: true })
    .filter((name) => name.endsWith("conversation.md"))
    .map((name) => join(runsFolder(box), name));

test("run, create and session start keep what was said, privately and without secrets or tools' output", async () => {
  const box = sandbox({ DEPLOY_TOKEN: "tok-1234567890" });
  box.env.CLAUDE_CONFIG_DIR = join(box.root, "config");
  box.template("inner", READS);
  box.template("outer", "steps: [{ id: in, workflow: inner }]");
  box.template("deaf", "steps: [{ id: a, prompt_template: Say run.conversation }]");
  box.template("starts", "steps: [{ id: a, run: [wfe, create, inner] }]");
  const commands = [
    "run outer --json >out.json",
    "create memory-chain source=it",
    "session start feedback-chain feedback=no",
  ];
  const all = [...commands, "create deaf", "run starts"].map((words) => `node ${WFE} ${words}`).join("; ");
  const { program } = await withClaude(box, [
    { prompt: "Remember that", turns: [afterTranscriptHas("Remember that", all), { text: "Kept" }] },
    { prompt: "tabs", turns: [claudeTurn.bash("echo printed by a tool"), { text: "Tabs it is, 好的" }] },
  ]);
  const ask = (...args) => {
    const asked = promisify(execFile)(program, ["-p", ...args, ...PERMISSIONS], { cwd: box.project, env: box.env });
    asked.child.stdin.end();
    return asked;
  };

  await ask("We use tabs. The token is tok-1234567890");
  await ask("Remember that", "--continue");

  const files = keptFiles(box);
  expect(files.map((file) => /run_([a-z-]+)/.exec(file)[1]).sort()).toEqual([
    "feedback-chain",
    "memory-chain",
    "outer",
  ]);
  expect(files).toContain(JSON.parse(box.read("out.json")).steps["in/a"].result);
  for (const file of files) {
    expect(box.read(file)).toBe(
      "## User\n\nWe use tabs. The token is ***\n\n## Claude\n\nTabs it is, 好的\n\n## User\n\nRemember that\n",
    );
    expect(statSync(file).mode & 0o077).toBe(0);
  }
  const [{ prompt }] = await box.json(["next", "memory-chain"]);
  expect(prompt).toContain(files.find((file) => file.includes("memory-chain")));
});

test("in the interactive UI it begins at /clear, and has slash commands and what was typed in mid-turn", async () => {
  const box = sandbox();
  box.template("t", READS);
  box.write(".claude/commands/keep.md", "The body of the command");
  const { program } = await withClaude(box, [
    {
      prompt: "The body of the command",
      hasTool: "Bash",
      turns: [afterTranscriptHas("command-args>all", `node ${WFE} create t`), { text: "It is kept" }],
    },
    {
      prompt: "second topic",
      hasTool: "Bash",
      turns: [claudeTurn.bash("touch busy; until test -f go; do sleep 0.1; done"), { text: "Second answer" }],
    },
    { turns: [{ text: "First answer" }] },
  ]);
  const trusted = { [box.project]: { hasTrustDialogAccepted: true } };
  box.write(
    join(box.userHome, ".claude.json"),
    JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)] },
      projects: trusted,
    }),
  );
  const tmux = (...args) =>
    execFileSync("tmux", ["-u", "-S", join(box.root, "tmux"), ...args], { cwd: box.project, env: box.env }).toString();
  const shows = (text) => tmux("capture-pane", "-pJ").replaceAll("\u00a0", " ").includes(text);
  const say = async (text, isTaken) => {
    await until(() => shows("❯"));
    tmux("send-keys", "-l", text);
    await until(() => shows(`❯ ${text}`));
    tmux("send-keys", "Enter");
    await until(isTaken, text);
  };
  const isQueued = () =>
    execFileSync("sh", ["-c", "cat ~/.claude/projects/*/*.jsonl"], { env: box.env, maxBuffer: 2 ** 26 }).includes(
      '"content":"and spaces"',
    );
  tmux("new-session", "-d", "-x", "200", "-y", "100", program, ...PERMISSIONS);

  await say("first topic", () => shows("First answer"));
  await say("/clear", () => !shows("First answer"));
  await say("second topic", () => box.exists("busy"));
  await say("and spaces", isQueued);
  box.write("go", "");
  await until(() => shows("Second answer"));
  await say("/keep all of it", () => shows("It is kept"));

  const said = box.read(keptFiles(box)[0]).match(/^[^#\n].*/gm);
  expect(said).toEqual(["/clear", "second topic", "and spaces", "Second answer", "/keep all of it"]);
});

test("a long conversation keeps its end, and one long message does not push out the others", async () => {
  const box = sandbox({ CLAUDE_CODE_SESSION_ID: "long" });
  box.template("t", READS);
  const said = (content, more) => JSON.stringify({ type: "user", message: { content }, ...more });
  const lines = [
    ...Array.from({ length: 500 }, (_, at) => said(`第${at}条：${"长".repeat(100)}`)),
    said(`The log: ${"x".repeat(200_000)} ends here`),
    said("An agent is done", { origin: { kind: "task-notification" } }),
    "null",
    '{"type": "user", "mess',
  ];
  box.write(join(box.userHome, ".claude/projects/any/long.jsonl"), lines.join("\n"));

  const text = box.read((await box.json(["run", "t", "--json"])).steps.a.result);

  expect(Buffer.byteLength(text)).toBeLessThan(50_000);
  expect(text).toMatch(/^\[Earlier messages are left out\.\].*第499条.*The log: x+\n\[… shortened\]\nx+ ends here\n$/s);
});

test("a transcript that cannot be read draws a warning, and the run goes on without it", async () => {
  const box = sandbox({ CLAUDE_CODE_SESSION_ID: "odd" });
  box.template("t", READS);
  box.write(join(box.userHome, ".claude/projects/any/odd.jsonl/file"), "");

  const { stdout, stderr } = await box.wfe(["run", "t", "--json"]);

  expect(JSON.parse(stdout).steps.a).toMatchObject({ status: "completed", result: "" });
  expect(stderr).toContain("run.conversation is empty");
});

test("it is empty outside Claude Code, a placeholder in a plan, and scripted in a test", async () => {
  const box = sandbox();
  box.template("t", 'steps: [{ id: a, when: run.conversation, prompt_template: "Read {{ run.conversation }}" }]');
  const cases = "cases: [{ name: without, path: [] }, { name: with, run: { conversation: c.md }, path: [a] }]";
  box.write(join(box.home, "workflows/templates/t.test.yaml"), cases);

  expect((await box.json(["run", "t", "--json"])).steps.a.status).toBe("skipped");
  expect((await box.json(["plan", "t", "--json"])).steps[0].brief).toContain("Read ‹run.conversation›");
  expect(await box.json(["test", "t", "--json"])).toMatchObject({ ok: true, templates: [{ untaken: [] }] });
});
