import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeTurn } from "../support/agent-clis.ts";
import { ROOT, sandbox, WFE } from "../support/sandbox.ts";
import { scene } from "./conversation.ts";
import { mainConversation, THE_END } from "./scripted-model.ts";

const { bash, tool } = claudeTurn;
const SKILL = tool("Skill", { skill: "workflow-engine:workflow-engine" });

/** The plugin and the marketplace file as npm packs them, with nothing of the package around them. */
function packed(box) {
  const [source, run] = [
    join(box.root, "source"),
    (program, ...args) => execFileSync(program, args, { cwd: box.root, env: box.env, stdio: "pipe" }),
  ];
  for (const part of ["plugin", ".claude-plugin", ".gitignore"])
    cpSync(join(ROOT, part), join(source, part), { recursive: true });
  // npm 10 runs `prepare` even with --ignore-scripts.
  const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  box.write(join(source, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  run("tar", "xf", run("npm", "pack", "--offline", "--no-update-notifier", "--silent", source).toString().trim());
  return join(box.root, "package");
}

async function withPlugin() {
  const stage = await scene();
  const folder = packed(stage.box);
  const commands = [
    ["validate", "--strict", folder],
    ["validate", "--strict", join(folder, "plugin")],
    ["marketplace", "add", folder],
    ["install", "workflow-engine@workflow-engine"],
  ];
  for (const command of commands) expect(await stage.claude(["plugin", ...command])).toMatchObject({ status: 0 });
  return stage;
}

test("the packed plugin is valid, and runs fix-chain alone; with wfe install beside it, each hook acts once", async () => {
  const stage = await withPlugin();
  const { box } = stage;
  expect(spawnSync("wfe", { env: box.env }).error?.code).toBe("ENOENT");
  stage.main = mainConversation(() => [SKILL, bash("wfe session start fix-chain task='sum is wrong'")]);

  expect((await stage.ask("run workflow fix-chain").done).output).toContain(`${THE_END}: completed`);

  stage.expectCommittedAfterRework("audit");
  expect(stage.mainCalls("Bash")).toHaveLength(1);
  expect(stage.mainCalls("Agent")[1].subagent_type).toBe("workflow-engine:wfe-reader");
  expect(await box.json(["doctor", "--json"])).toMatchObject({ ok: true });

  await box.json(["install", "--json"]);
  box.git(["reset", "--hard", "HEAD~"]);
  const { run_path } = await box.json(["create", "fix-chain", "task=sum is wrong"]);
  stage.main = mainConversation(() => [bash(`wfe session resume ${run_path}`)], { run_in_background: false });

  expect((await stage.ask("go on").done).output).toContain(`${THE_END}: completed`);

  stage.expectCommittedAfterRework("audit");
  expect(stage.mainHeard().match(/Unfinished workflow: fix-chain/g)).toHaveLength(1);
  expect(stage.mainCalls("Agent")).toHaveLength(6);
  expect(stage.mainHeard().match(/wfe: \{/g)).toHaveLength(6);
});

test("the plugin has the package's version, by which Claude Code notices an update", () => {
  const versionIn = (file) => JSON.parse(readFileSync(join(ROOT, file), "utf8")).version;
  expect(versionIn("plugin/.claude-plugin/plugin.json")).toBe(versionIn("package.json"));
});

test("the plugin of a checkout that was never built names the cure, blocks nothing, and works once wfe is on the PATH", () => {
  const box = sandbox();
  const scripts = join(box.root, "plugin/skills/workflow-engine/scripts");
  cpSync(join(ROOT, "plugin"), join(box.root, "plugin"), {
    recursive: true,
    filter: (path) => !path.endsWith("plugin/engine"),
  });
  const launch = (args, input, PATH = `${box.env.PATH}:${scripts}`) =>
    spawnSync(join(scripts, "wfe"), args, {
      env: { ...box.env, PATH },
      input: JSON.stringify(input),
      encoding: "utf8",
    });

  expect(launch(["check"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("as its README says"),
  });
  expect(JSON.parse(launch(["hook"], { hook_event_name: "SessionStart" }).stdout).systemMessage).toContain(
    "as its README says",
  );
  expect(launch(["hook"], { hook_event_name: "UserPromptSubmit" })).toMatchObject({
    status: 0,
    stdout: "",
    stderr: "",
  });

  expect(launch(["check"], {}, `${box.env.PATH}:${linkedBin(box)}`)).toMatchObject({ status: 0, stdout: "[]\n" });
});

function linkedBin(box) {
  mkdirSync(join(box.root, "bin"));
  symlinkSync(WFE, join(box.root, "bin/wfe"));
  return join(box.root, "bin");
}
