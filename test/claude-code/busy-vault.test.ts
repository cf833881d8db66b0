// The vault chains and research-chain through the real `claude`, in a vault where Obsidian is open, the user is typing,
// and a plugin commits and pushes everything in mid-run.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { MESSAGE, STORIES } from "../bundled/stories.ts";
import { claudeTurn } from "../support/agent-clis.ts";
import { installed, scene } from "./conversation.ts";
import { heard, mainConversation, report, THE_END } from "./scripted-model.ts";

const { bash, write } = claudeTurn;

const NOTE = "随手记 1.md";
const LAYOUT = ".obsidian/workspace.json";
const OBSIDIAN = `const save = () => require("node:fs").writeFileSync("${LAYOUT}", String(Date.now()));
save();
setInterval(save, 1000);`;

/** Each chain's steps, the step during which the auto-commit comes, and what that leaves for the engine to commit. */
const CHAINS = [
  ["daily-close-chain", "zh", "diary changelog commit", "changelog", ["CHANGELOG.md"]],
  ["define-chain", "en", "define docs commit", "docs", ["agents/README.md"]],
  ["feedback-chain", "zh", "record digest docs commit", "record", ["CLAUDE.md", "反馈/deleting.md"]],
  ["project-init-chain", "en", "create moc commit", "commit", []],
  ["memory-chain", "zh", "extract link index", "link", []],
  ["research-chain", "en", "sources practice alternatives archive", "practice", []],
];

/** Opens Obsidian, and scripts the agents. The user types while each of them works. */
function busyVault({ box, steps }, script, ids, autoCommitDuring) {
  const [vault, remote] = [box.home, join(box.root, "remote.git")];
  const git = (...args) => box.git(["-c", "core.quotePath=false", ...args], vault);
  box.repository({ [NOTE]: "", [LAYOUT]: "{}" }, vault);
  box.git(["init", "--bare", remote]);
  git("remote", "add", "origin", remote);
  git("push", "--set-upstream", "origin", "main");
  const obsidian = spawn(process.execPath, ["-e", OBSIDIAN], { cwd: vault, stdio: "ignore" });
  onTestFinished(() => obsidian.kill());

  const user = { typed: "", pushed: undefined };
  function interfere(step) {
    const line = `Typed during ${step}.\n`;
    if (user.typed.includes(line)) return;
    if (step === autoCommitDuring) {
      for (const args of [["add", "-A"], ["commit", "--allow-empty", "-m", "vault backup"], ["push"]]) git(...args);
      user.pushed = git("rev-parse", "HEAD");
    }
    appendFileSync(join(vault, NOTE), line);
    user.typed += line;
  }
  for (const id of ids) {
    const files = Object.entries(script[id]?.write ?? {});
    const summary = script[id]?.summary ?? `${id} is done. ${files.map(([path]) => path).join(" ")}`;
    const looks = id === "commit" ? [bash(`git -C "${vault}" log -5`)] : [];
    const turns = [...looks, ...files.map(([path, text]) => write(resolve(vault, path), text))];
    steps[id] = () => {
      interfere(id);
      return [...turns, report("completed", summary)];
    };
  }
  return { git, user };
}

async function unattended({ box }, args, cwd) {
  const { status, stdout, stderr } = await box.wfe(["run", ...args], { cwd });
  expect(status, stdout + stderr).toBe(0);
  return stdout + stderr;
}

async function inTheUi(stage, args, cwd) {
  stage.main = mainConversation(() => [bash(`wfe session start ${args.map((arg) => `'${arg}'`).join(" ")}`)]);
  const ui = stage.interactive(cwd);
  await ui.say(`run workflow ${args[0]}`);
  await ui.shows(THE_END);
  expect(ui.history(), stage.mainHeard().slice(-1500)).toContain(`${THE_END}: completed`);
  return stage.mainHeard().split("wfe: ").at(-1);
}

describe.each([
  ["unattended", scene, unattended],
  ["in Claude Code's UI", installed, inTheUi],
])("%s", (_, setUp, drive) => {
  test.each(CHAINS)("%s completes beside the user, in %s", async (chain, language, names, autoCommitDuring, left) => {
    const stage = await setUp();
    const { box } = stage;
    box.env.WFE_LANG = language;
    const { inputs, script, vault } = STORIES[chain](box.home);
    const ids = names.split(" ");
    const { git, user } = busyVault(stage, script, ids, autoCommitDuring);
    const args = [chain, ...Object.entries(inputs).map(([name, value]) => `${name}=${value}`)];

    // The vault chains work in the vault wherever they are started.
    const ending = await drive(stage, args, chain === "research-chain" ? box.home : box.project);

    for (const id of ids) {
      const calls = stage.attemptsOf(id);
      expect(calls.length, id).toBe(1);
      // Claude Code itself tells each agent the status of the repository, in a reminder.
      const brief = heard(calls[0]).replace(/<system-reminder>.*?<\/system-reminder>/gs, "");
      expect(brief).not.toMatch(new RegExp(`${NOTE}|Typed during|workspace\\.json|git (reset|restore|revert) `));
    }
    expect(box.read(join(box.home, NOTE))).toBe(user.typed);
    expect(git("status", "--porcelain", "--", NOTE)).toMatch(/^ M /);
    expect(git("merge-base", "HEAD", "origin/main")).toBe(user.pushed);
    expect(git("diff", "--name-only", user.pushed, "HEAD")).toBe(left.join("\n"));
    expect(git("log", "--format=%B", `${user.pushed}..`)).toBe(left.length > 0 ? MESSAGE : "");
    for (const path of vault.committed ?? [])
      expect(git("show", `HEAD:${path}`)).toBe(box.read(join(box.home, path)).trim());

    const run = await box.json(["show", chain, "--json"]);
    expect(run).toMatchObject({ status: "completed", changed: vault.committed ?? vault.uncommitted });
    expect(run.commits).toEqual(left.length > 0 ? [git("rev-parse", "HEAD")] : []);
    expect(run.outside).toContain(NOTE);
    expect(ending).toContain(NOTE);
  });
});
