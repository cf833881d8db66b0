import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { withClaude } from "../support/agent-clis.ts";
import { sandbox } from "../support/sandbox.ts";
import { filesIn } from "./user-files.ts";

const THEIRS = `{
    "model":  "opus", "env": {"名字": "值", "N": 1.50},
    "hooks": {
        "SessionStart": [{"hooks": [{"type": "command", "command": "echo hello"}]}]
    },
    "permissions": { "allow": ["Read"] }
}
`;
const OLD_ENGINE = "print('the old engine')\n";

function user(env) {
  const box = sandbox(env);
  const claude = (path) => join(box.userHome, ".claude", path);
  return { box, claude, settings: claude("settings.json") };
}

/** Whether `after` is `before` with text added and none changed. */
function onlyAdds(before, after) {
  let at = 0;
  for (const character of after) if (character === before[at]) at++;
  return at === before.length;
}

test("a user of engine.py installs, keeps calling it wherever it was, and gets everything back by uninstalling", async () => {
  const { box, claude, settings } = user();
  const engines = [claude("skills/workflow-engine/engine.py"), join(box.home, "workflows/bin/engine.py")];
  for (const engine of engines) box.write(engine, OLD_ENGINE);
  box.write(claude("skills/workflow-engine/SKILL.md"), "The old skill");
  box.write(settings, THEIRS);
  box.template("mine", "steps: [{ id: a, prompt_template: 修复 }]");
  const before = filesIn(box.userHome);

  const { changes } = await box.json(["install", "--json"]);

  expect(box.read(changes.find(({ path }) => path === engines[0]).backup)).toBe(OLD_ENGINE);
  expect(box.read(join(box.home, "workflows/config.yaml"))).toBe("language: zh\n");
  expect(JSON.parse(box.read(settings)).permissions).toEqual({ allow: ["Read"] });
  for (const engine of [...engines, claude("skills/workflow-engine/scripts/engine.py")]) {
    const printed = execFileSync("python3", [engine, "parse", "mine"], { env: box.env });
    expect(JSON.parse(printed).steps).toEqual(["a"]);
  }

  const installed = filesIn(box.userHome);
  expect((await box.wfe(["install"])).stdout).toMatch(/^已经安装过，未做任何改动。\n.*--statusline\n.*--allow-home\n$/);
  expect(filesIn(box.userHome)).toEqual(installed);

  await box.json(["uninstall", "--json"]);
  expect(filesIn(box.userHome)).toEqual(before);
});

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const dataFolderOf = (box) => join(box.userHome, ".local/share/wfe");

const crlf = THEIRS.replaceAll("\n", "\r\n");

test.each([
  ["four spaces", Buffer.from(THEIRS), "utf-8", /\n {8}"Stop": \[\n {12}\{/],
  ["tabs", Buffer.from(THEIRS.replaceAll("    ", "\t")), "utf-8", /\n\t\t"Stop"/],
  ["a BOM and CRLF", Buffer.from(`\ufeff${crlf}`), "utf-8", /^(?:[^\n]*\r\n)+$/],
  ["UTF-16", utf16(crlf), "utf-16le", /^(?:[^\n]*\r\n)+$/],
  ["big-endian UTF-16", utf16(THEIRS).swap16(), "utf-16be", /"名字"/],
  ["GBK", Buffer.from(THEIRS.replace("名字", "\xc3\xfb\xd7\xd6").replace("值", "\xd6\xb5"), "latin1"), "gbk", /"名字"/],
  ["one line", Buffer.from(JSON.stringify(JSON.parse(THEIRS))), "utf-8", /^[^\n]+$/],
])(
  "settings saved with %s keep their content and form, and what the user adds later",
  async (_, bytes, encoding, form) => {
    const folder = join(sandbox().root, "克劳德's folder");
    const box = sandbox({ CLAUDE_CONFIG_DIR: folder, WFE_HOME: join(folder, "记忆") });
    const settings = box.write(join(folder, "settings.json"), bytes);

    await box.json(["install", "--statusline", "--allow-home", "--json"]);

    const after = readFileSync(settings, "latin1");
    const text = new TextDecoder(encoding, { fatal: true }).decode(readFileSync(settings));
    expect(text).toMatch(form);
    expect(onlyAdds(bytes.toString("latin1"), after)).toBe(true);
    const [theirs, ours] = JSON.parse(text).hooks.SessionStart.map(({ hooks }) => hooks[0].command);
    expect(theirs).toBe("echo hello");
    expect(execFileSync("sh", ["-c", ours], { env: box.env, input: "{}" })).toHaveLength(0);
    expect(execFileSync("sh", ["-c", JSON.parse(text).statusLine.command], { env: box.env })).toHaveLength(0);
    expect(JSON.parse(text).sandbox).toEqual({ filesystem: { allowWrite: [box.env.WFE_HOME, dataFolderOf(box)] } });
    expect(await box.json(["install", "--json"])).toEqual({ changes: [] });
    expect(await box.json(["install", "--statusline", "--allow-home", "--json"])).toEqual({ changes: [] });

    const edited = (saved) => saved.replace(/(1\0?\.\0?)5/, (_, start) => `${start}7`);
    box.write(settings, Buffer.from(edited(after), "latin1"));
    await box.json(["uninstall", "--json"]);
    expect(readFileSync(settings, "latin1")).toBe(edited(bytes.toString("latin1")));
    expect(box.exists(join(box.userHome, ".claude"))).toBe(false);
  },
);

test("settings that are a link into the user's dotfiles stay a link, and keep their mode", async () => {
  const { box, settings } = user();
  const real = box.write(join(box.userHome, "dotfiles/claude.json"), THEIRS);
  chmodSync(real, 0o640);
  mkdirSync(dirname(settings));
  symlinkSync("../dotfiles/claude.json", settings);

  await box.json(["install", "--json"]);
  expect(box.read(real)).toContain("SubagentStop");
  await box.json(["uninstall", "--json"]);

  expect(lstatSync(settings).isSymbolicLink()).toBe(true);
  expect([box.read(real), statSync(real).mode & 0o777]).toEqual([THEIRS, 0o640]);
});

test.each([
  ['{\n  "model": "opus",\n}', "settings.json:3:1  this is not valid JSON"],
  ['{\n  // mine\n  "model": "opus"\n}', "settings.json:2:3  this is not valid JSON"],
  ['{ "hooks": [] }', "settings.json:1:12  an object"],
  ['{ "hooks": { "Stop": "x" } }', "a list"],
  ['{ "statusLine": "echo hi" }', "settings.json:1:17  an object"],
  ['{ "statusLine": { "type": "command" } }', '"command" is missing'],
  ['{ "sandbox": true }', "settings.json:1:14  an object"],
  ['{ "permissions": { "additionalDirectories": "~/notes" } }', "settings.json:1:45  a list"],
])("the settings %j are refused, and nothing at all is written", async (text, error) => {
  const { box, settings } = user();
  box.write(settings, text);
  const before = filesIn(box.userHome);
  const { status, stderr } = await box.wfe(["install", "--statusline", "--allow-home"]);
  expect([status, stderr]).toEqual([1, expect.stringContaining(error)]);
  expect(filesIn(box.userHome)).toEqual(before);
});

test("a second install repairs a hook and an edited skill, and no version of the user's is lost", async () => {
  const { box, claude, settings } = user();
  const skill = box.write(claude("skills/workflow-engine/SKILL.md"), "The old skill");
  await box.json(["install", "--json"]);
  const { hooks } = JSON.parse(box.read(settings));
  const mine = { type: "command", command: "say done" };
  box.write(settings, JSON.stringify({ model: "opus", hooks: { Stop: [{ hooks: [...hooks.Stop[0].hooks, mine] }] } }));
  box.write(skill, "My edit");

  const { changes } = await box.json(["install", "--json"]);
  expect(box.read(changes.find(({ path }) => path === skill).backup)).toBe("My edit");
  expect(JSON.parse(box.read(settings)).hooks).toEqual({ ...hooks, Stop: [{ hooks: [mine] }, ...hooks.Stop] });

  await box.json(["uninstall", "--json"]);
  expect(box.read(skill)).toBe("The old skill");
  expect(JSON.parse(box.read(settings))).toEqual({ model: "opus", hooks: { Stop: [{ hooks: [mine] }] } });
});

test.each([
  ["你是审计员", "jobs: 2 # mine", "jobs: 2 # mine\nlanguage: zh\n"],
  ["你是审计员", '{"jobs": 2}', '{"language": "zh", "jobs": 2}'],
  ["你是审计员", "language: en\n", "language: en\n"],
  ["You audit", "jobs: 2\n", "jobs: 2\n"],
])("with the persona %j, the settings %j become %j", async (persona, before, after) => {
  const { box } = user();
  box.write(join(box.home, "agents/Auditor/shin/WhoAmI.md"), persona);
  const config = box.write(join(box.home, "workflows/config.yaml"), before);
  await box.json(["install", "--json"]);
  expect(box.read(config)).toBe(after);
});

test("doctor says in one line that nothing is installed, and names a single part that is missing", async () => {
  const box = sandbox();
  const before = (await box.wfe(["doctor"])).stdout;
  expect(before).toContain("✗ wfe is not installed in Claude Code");
  expect(before.match(/wfe install/g)).toHaveLength(1);
  await box.json(["install", "--json"]);
  rmSync(join(box.env.HOME, ".claude/agents/wfe-reader.md"));
  const after = (await box.wfe(["doctor"])).stdout;
  expect(after).toContain("✗ The read-only subagent is missing");
  expect(after).not.toContain("not installed in Claude Code");
});

test("doctor names what is missing and its cure, and is content after install", async () => {
  const { box, claude, settings } = user();
  const { program } = await withClaude(box, []);
  const troubles = async () => {
    const { status, stdout } = await box.wfe(["doctor", "--json"]);
    const { checks } = JSON.parse(stdout);
    return {
      status,
      ...Object.fromEntries(
        checks.filter(({ level }) => level !== "ok").map((one) => [one.check, `${one.message} ${one.cure}`]),
      ),
    };
  };
  expect(await troubles()).toMatchObject({
    status: 1,
    hooks: expect.stringContaining("wfe install"),
    skill: expect.stringContaining("is missing"),
  });

  await box.json(["install", "--json"]);
  expect(await troubles()).toEqual({ status: 0 });

  rmSync(program);
  chmodSync(box.write(program, "#!/bin/sh\necho '2.1.85 (Claude Code)'"), 0o755);
  box.write(claude("skills/workflow-engine/scripts/engine.py"), OLD_ENGINE);
  box.write(settings, box.read(settings).replace("{", '{"disableAllHooks": true,'));
  box.settings({ jobs: "many" });
  expect(await troubles()).toEqual({
    status: 1,
    claude: expect.stringMatching(/2\.1\.85 is older than 2\.1\.358.*npm install -g (\S+) --allow-scripts=\1$/),
    forwarder: expect.stringMatching(/the old file.*wfe install/),
    hooks: expect.stringContaining("disableAllHooks"),
    settings: expect.stringContaining("config.yaml:1"),
  });
});

test("--allow-home adds only what is missing, and uninstall takes back only that", async () => {
  const { box, settings } = user();
  const theirs = { permissions: { additionalDirectories: ["~/mem"] }, sandbox: { filesystem: {} } };
  box.write(settings, JSON.stringify(theirs));
  rmSync(box.home, { recursive: true });

  await box.json(["install", "--allow-home", "--json"]);
  const installed = JSON.parse(box.read(settings));
  expect(installed).toMatchObject({
    permissions: { additionalDirectories: ["~/mem", join(dataFolderOf(box), "worktrees")] },
    sandbox: { filesystem: { allowWrite: [box.home, dataFolderOf(box)] } },
  });
  expect(box.exists(box.home)).toBe(true);
  expect((await box.wfe(["install"])).stdout).not.toContain("--allow-home");

  box.write(settings, JSON.stringify({ ...installed, model: "opus" }));
  await box.json(["uninstall", "--json"]);
  expect(JSON.parse(box.read(settings))).toEqual({ ...theirs, model: "opus" });
});

test("a folder that the user adds to one of our lists outlives uninstall", async () => {
  const { box, settings } = user();
  await box.json(["install", "--allow-home", "--json"]);
  box.write(settings, box.read(settings).replace('"allowWrite": [', '"allowWrite": ["~/.kube",'));
  await box.json(["uninstall", "--json"]);
  expect(JSON.parse(box.read(settings))).toEqual({ sandbox: { filesystem: { allowWrite: ["~/.kube"] } } });
});

test("a home that is a link is allowed under its real path too, the only one that the sandbox opens", async () => {
  const { box, settings } = user({ WFE_HOME: "~/vault" });
  const link = join(box.userHome, "vault");
  symlinkSync(box.home, link);
  box.write(settings, JSON.stringify({ sandbox: { enabled: true, filesystem: { allowWrite: ["~/vault"] } } }));
  expect((await box.wfe(["doctor"])).stdout).toContain("wfe install --allow-home");

  await box.json(["install", "--allow-home", "--json"]);

  expect(JSON.parse(box.read(settings))).toMatchObject({
    permissions: { additionalDirectories: [link, box.home, join(dataFolderOf(box), "worktrees")] },
    sandbox: { filesystem: { allowWrite: ["~/vault", box.home, dataFolderOf(box)] } },
  });
  expect((await box.wfe(["doctor"])).stdout).toContain("✓ The Bash sandbox may write");
});

const ON = { sandbox: { enabled: true } };

test.each([
  [{}, {}, undefined],
  [ON, {}, "fault"],
  [{}, ON, "fault"],
  [ON, { sandbox: { enabled: false } }, undefined],
  [ON, { sandbox: { filesystem: { allowWrite: ["~/mem/", "~/.local/share"] } } }, "ok"],
  [ON, { sandbox: { filesystem: { allowWrite: ["~/me", "~/mem/mem/agents"] } } }, "fault"],
  [ON, { permissions: { additionalDirectories: ["~/mem/mem"] } }, "warning"],
  [ON, { permissions: { allow: ["Edit(~/mem/**)", "Edit(~/.local/**)"] } }, "ok"],
])(
  "with the user's settings %j and the project's %j, doctor's verdict on the sandbox is %s",
  async (own, local, level) => {
    const { box, settings } = user();
    box.write(settings, JSON.stringify(own));
    box.write(".claude/settings.local.json", JSON.stringify(local));
    const { checks } = JSON.parse((await box.wfe(["doctor", "--json"])).stdout);
    const found = checks.find(({ check }) => check === "sandbox");
    expect(found?.level).toBe(level);
    if (level && level !== "ok")
      expect(found.cure).toMatch(/sandbox\.filesystem\.allowWrite.*wfe install --allow-home/);
  },
);
