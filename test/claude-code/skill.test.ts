// Follows the skill's examples as the model would.
import { execFile, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { scriptAgent } from "../support/agent.ts";
import { claudeTurn, toolResultsOf, withClaude } from "../support/agent-clis.ts";
import { ROOT, sandbox, WFE } from "../support/sandbox.ts";
import { located } from "../terminal/tmux.ts";
import { heard } from "./scripted-model.ts";

const SKILL = readFileSync(join(ROOT, "plugin/skills/workflow-engine/SKILL.md"), "utf8");
const [TEMPLATE, TEST_FILE] = [...SKILL.matchAll(/^( *)```yaml\n(.*?)^ *```/gms)].map(([, indent, text]) =>
  text.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
);

test("the example of a start gives fix-chain a task and the project's test", async () => {
  const box = sandbox();
  box.repository();
  const [, example] = /^wfe (session start fix-chain .*)$/m.exec(SKILL);
  const { stdout } = spawnSync("sh", ["-c", `"$0" ${example}`, WFE], { cwd: box.project, env: box.env });
  expect(JSON.parse(stdout).dispatch).toHaveLength(1);
  const [{ inputs }] = await box.json(["check"]);
  expect(inputs).toMatchObject({ task: expect.stringContaining("src/export.js"), test: "npm test" });
});

test("the example of a template runs to its commit", async () => {
  const box = sandbox();
  box.repository({ "package.json": "old\n" });
  box.template("upgrade", TEMPLATE);
  scriptAgent(box, { upgrade: [{ sh: "echo new > package.json" }] });

  const { stdout } = await box.wfe(["run", "upgrade", "package=left-pad", "test=grep new package.json", "--json"]);
  const { run_path } = JSON.parse(stdout);
  await box.wfe(["approve", run_path, "confirm"]);

  expect(await box.json(["resume", run_path, "--json"])).toMatchObject({ status: "completed" });
  expect(box.git(["log", "-1", "--format=%s"])).toBe("Upgrade left-pad");
});

const hasSandbox = process.platform === "darwin" || (located("bwrap") && located("socat"));

test.runIf(hasSandbox || process.env.CI)(
  "in Claude Code's sandbox, --allow-home is all that the model needs to save a template and check it",
  async () => {
    const box = sandbox();
    const path = join(box.home, "workflows/templates/upgrade.yaml");
    const { bash, tool, write } = claudeTurn;
    const rules = [{ turns: [bash("wfe new upgrade"), { text: "It is refused" }] }];
    const { program, requests } = await withClaude(box, rules);
    box.write(
      join(box.userHome, ".claude/settings.json"),
      JSON.stringify({ sandbox: { enabled: true, failIfUnavailable: true, autoAllowBashIfSandboxed: true } }),
    );
    const ask = () => {
      const args = ["-p", "把刚才的流程存成工作流", "--permission-mode", "acceptEdits"];
      const done = promisify(execFile)(program, args, { cwd: box.project, env: box.env });
      done.child.stdin.end();
      return done;
    };

    await box.json(["install", "--json"]);
    await ask();
    expect(toolResultsOf(requests.at(-1))[0]).toContain(box.home);
    expect(box.exists(path)).toBe(false);

    await box.json(["install", "--allow-home", "--json"]);
    rules[0].turns = [
      tool("Skill", { skill: "workflow-engine" }),
      bash("wfe new upgrade"),
      tool("Read", { file_path: path }),
      write(path, TEMPLATE),
      write(path.replace(/yaml$/, "test.yaml"), TEST_FILE),
      bash(`wfe validate --strict ${path} && wfe test ${path}`),
      { text: "It is saved" },
    ];
    await ask();

    expect(heard(requests.at(-1).body)).toContain(parse(SKILL.split("---\n")[1]).description);
    expect(box.read(path)).toBe(TEMPLATE);
    expect(toolResultsOf(requests.at(-1)).at(-1)).toContain("2 of 2 cases passed");
  },
);
