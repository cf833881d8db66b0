import { describe, expect, test } from "vitest";
import { scriptAgent, statuses } from "../support/agent.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { hasTmux, terminal } from "./tmux.ts";

const count = (text, part) => text.split(part).length - 1;
const THEN_STATUS = '; echo "exit=$?"';

const REVIEW = `
  steps:
    - { id: fix, agent: tetsu, type: 蚁工, prompt_template: Fix it }
    - { id: audit, agent: shin, type: Auditor, depends_on: fix, prompt_template: Audit, on_failure: { goto: fix } }`;

const GATE = `
  steps:
    - { id: slow, prompt_template: Work }
    - { id: gate, approval: Ship it?, on_failure: pause }
    - { id: ship, depends_on: gate, run: echo shipped }`;

/**
 * A terminal folds its lines before the program hears of the new width, and a frame that falls in between is misplaced.
 * With this, the file to-N holds the timers until N columns are known, and held-N says that they are held.
 */
const STEADY = `
  const { existsSync, writeFileSync } = require("node:fs");
  const [every, widths] = [setInterval, [40, 100]];
  globalThis.setInterval = (tick, ms) =>
    every(() => {
      if (process.stderr.columns === widths[0]) widths.shift();
      if (existsSync("to-" + widths[0])) writeFileSync("held-" + widths[0], "");
      else tick();
    }, ms);`;

async function atTheGate(script = { slow: [{ waitFor: "go" }] }) {
  const box = sandbox();
  scriptAgent(box, script);
  box.template("gated", GATE);
  const screen = await terminal(box);
  return { box, screen, status: () => box.json(["status", "gated"]) };
}

describe.skipIf(!hasTmux)("the live view", () => {
  test("shows what runs, what was rejected and why, what it cost, and in the end the result", async () => {
    const box = sandbox();
    scriptAgent(box, {
      fix: [{ cost_usd: 0.25 }, { sh: "printf '\\033[2JEditing login.ts\\n'", waitFor: "go", cost_usd: 0.25 }],
      audit: [{ outcome: "rejected", summary: "No test covers it", cost_usd: 0.1 }, { summary: "All is well" }],
    });
    box.template("review", REVIEW);
    const screen = await terminal(box);
    screen.enter(`wfe run review${THEN_STATUS}`);
    const during = await screen.shows("└ Editing login.ts");
    expect(during).toMatch(/✗ audit rejected · back to fix \(loop 1\).*\n {2}No test covers it/);
    expect(during).toMatch(/fix +tetsu +running +loop 1 +[\d.m]+s +\$0\.25/);
    expect(during).toMatch(/0\/2 · .* · \$0\.35/);
    expect(screen.coloured()).toContain("\u001b[33m");
    box.write("go", "");
    const after = await screen.shows("exit=0");
    expect(after).toMatch(/2\/2 · completed · .* · at least \$0\.60\n\nAll is well\n\nNothing was verified/);
    expect(after).toContain("Only claimed by a model: fix, audit\nDetails: wfe show run_review_");
    expect(count(after, "tetsu")).toBe(1);
  });

  test("Chinese text leaves no trace when the window shrinks and grows, and NO_COLOR is honoured", async () => {
    const box = sandbox({ NO_COLOR: "1" });
    box.env.NODE_OPTIONS = `-r ${box.write("steady.cjs", STEADY)}`;
    scriptAgent(box, { 修复: [{ sh: `echo ${"正在读取文件".repeat(20)}`, waitFor: "go" }] });
    box.template("zh", "steps: [{ id: 修复, prompt_template: 修复它 }]");
    const screen = await terminal(box);
    screen.enter(`echo 之前的输出; wfe run zh${THEN_STATUS}`);
    async function resize(columns) {
      box.write(`to-${columns}`, "");
      await until(() => box.exists(`held-${columns}`));
      screen.resize(columns);
    }
    await screen.shows(/└ (正在读取文件){6}.?…\n/);
    await resize(40);
    await screen.shows(/└ (正在读取文件){2}.{1,5}…\n/);
    await resize(100);
    await screen.shows(/└ (正在读取文件){7}.{1,5}…\n/);
    box.write("go", "");
    const after = await screen.shows("exit=0");
    expect(after).toMatch(/^之前的输出\nzh\n\n✓ 修复 +完成/m);
    expect(after).not.toContain("正在读取");
    expect(screen.coloured()).not.toContain("\u001b");
  });

  test("of a thousand steps it shows the one at work, and counts the rest", async () => {
    const box = sandbox();
    scriptAgent(box, { s500: [{ waitFor: "go" }] });
    const steps = Array.from({ length: 1000 }, (_, at) => ({
      id: `s${at}`,
      prompt_template: "Work",
      ...(at < 500 ? { when: "false" } : { depends_on: `s${at - 1}` }),
    }));
    box.template("long", JSON.stringify({ steps }));
    const screen = await terminal(box, { rows: 12 });
    screen.enter(`wfe run long${THEN_STATUS}`);
    const during = await screen.shows(/s500 +running[\s\S]*500\/1000/);
    expect(during).toContain("… and 498 skipped, 497 pending");
    expect(during.split("\n").length).toBeLessThanOrEqual(12);
    screen.press("C-c");
    expect(await screen.shows("exit=130")).toContain("Interrupted. Go on with: wfe resume run_long_");
  });

  test("a warning stays above the view", async () => {
    const box = sandbox();
    scriptAgent(box, { first: [{ waitFor: "go" }] }, { notify: ["false"] });
    box.template("warned", "steps: [{ id: first, prompt_template: Work }, { id: gate, approval: Fine? }]");
    const screen = await terminal(box);
    screen.enter(`wfe run warned < /dev/null${THEN_STATUS}`);
    await screen.shows(/notify failed[\s\S]*first +running/);
    box.write("go", "");
    const after = await screen.shows("exit=3");
    expect(after).toMatch(/notify failed.*\n\nwarned\n/);
    expect(count(after, "\nwarned\n")).toBe(1);
  });

  test("show --watch follows a run that another process drives, and Ctrl-C leaves that run alone", async () => {
    const box = sandbox();
    scriptAgent(box, { fix: [{ sh: "echo Thinking", waitFor: "go" }] });
    box.template("review", REVIEW);
    const driver = box.start(["run", "review"]);
    await until(() => driver.output.stderr.includes("fix started"));
    const screen = await terminal(box);
    screen.enter(`wfe show review --watch${THEN_STATUS}; wfe show review --watch${THEN_STATUS}`);
    await screen.shows("└ Thinking");
    screen.press("C-c");
    await screen.shows(/exit=130[\s\S]*└ Thinking/);
    box.write("go", "");
    expect(await screen.shows("exit=0")).toContain("2/2 · completed");
    expect((await driver.done).status).toBe(0);
  });
});

describe.skipIf(!hasTmux)("an approval on a terminal", () => {
  test("is asked while another branch works, and its comment is kept", async () => {
    const { box, screen, status } = await atTheGate();
    screen.enter(`wfe run gated${THEN_STATUS}`);
    expect(await screen.shows("gate [y/n]")).toContain("? gate asks\n  Ship it?");
    screen.enter("y 可以发布");
    await screen.shows(/ship +completed/);
    expect((await status()).steps).toMatchObject({ slow: { status: "running" }, gate: { result: "可以发布" } });
    box.write("go", "");
    await screen.shows("exit=0");
  });

  test("is not answered by what was typed ahead, nor by 'no problem'", async () => {
    const { screen, status } = await atTheGate({});
    screen.enter(`wfe run gated${THEN_STATUS}\ry\ry`);
    screen.press("BSpace");
    await screen.shows(/slow +completed[\s\S]*gate \[y\/n\]$/);
    screen.enter("no problem");
    await screen.shows("Start with y or n");
    expect((await status()).steps.gate.approval).toBe("Ship it?");
    screen.press("C-u");
    screen.enter("n not today");
    await screen.shows("exit=3");
    expect((await status()).steps.gate).toMatchObject({ status: "failed", result: "not today" });
  });

  test("can be left for later with Ctrl-D, or with Ctrl-C", async () => {
    const { screen, status } = await atTheGate({});
    screen.enter(`wfe run gated${THEN_STATUS}`);
    await screen.shows(/gate \[y\/n\]$/);
    screen.press("C-d");
    expect(await screen.shows("exit=3")).toContain("wfe approve run_gated_");
    screen.enter(`wfe resume${THEN_STATUS}`);
    await screen.shows(/gate \[y\/n\]$/);
    screen.press("C-c");
    await screen.shows("exit=130");
    expect(await status()).toMatchObject({ status: "paused", steps: { gate: { approval: "Ship it?" } } });
  });

  test("goes away when it is answered elsewhere", async () => {
    const { box, screen } = await atTheGate({});
    screen.enter(`wfe run gated${THEN_STATUS}`);
    await screen.shows(/1\/3 · needs approval[\s\S]*gate \[y\/n\]/);
    await box.json(["approve", "gated", "gate", "--json"]);
    expect(await screen.shows("exit=0")).not.toContain("[y/n]");
  });

  test("is asked again after Ctrl-Z and fg", async () => {
    const { screen } = await atTheGate({});
    screen.enter("wfe run gated");
    await screen.shows(/1\/3 · needs approval[\s\S]*gate \[y\/n\]$/);
    screen.press("C-z");
    await screen.shows("Stopped");
    screen.enter(`fg${THEN_STATUS}`);
    await screen.shows(/Stopped[\s\S]*gate \[y\/n\]$/);
    screen.enter("y");
    await screen.shows("exit=0");
  });

  test("stays open, and its driver goes, when the terminal is closed", async () => {
    const { screen, status } = await atTheGate();
    screen.enter("wfe run gated");
    await screen.shows(/slow +running[\s\S]*gate \[y\/n\]$/);
    screen.close();
    await until(async () => !(await status()).active);
    expect((await status()).steps).toMatchObject({ slow: { status: "pending" }, gate: { approval: "Ship it?" } });
  });

  test("does not stop a run that was put in the background", async () => {
    const { screen, status } = await atTheGate({});
    screen.enter(`wfe run gated & wait $!${THEN_STATUS}`);
    await screen.shows("exit=3");
    expect(statuses(await status())).toEqual({ slow: "completed", gate: "pending", ship: "pending" });
  });
});

describe.skipIf(!hasTmux)("a question on a terminal", () => {
  const asks = (summary, choices) => ({ outcome: "question", summary, choices });
  const answersOf = async (box) =>
    (await box.json(["show", "asking", "--json"])).attempts.flatMap(({ answer }) => answer ?? []);

  async function asking(script, gate = "") {
    const box = sandbox();
    scriptAgent(box, { slow: [{ waitFor: "go" }], ...script });
    box.template("asking", `steps: [{ id: slow, prompt_template: Work }, { id: fix, prompt_template: Fix }, ${gate}]`);
    const screen = await terminal(box);
    screen.enter(`wfe run asking${THEN_STATUS}`);
    return { box, screen };
  }

  test("takes a choice's number, Chinese and pasted lines while another step works, and then an approval's choice", async () => {
    const { box, screen } = await asking(
      { fix: [asks("Which name?", ["old", "new"]), asks("How wide?", ["4 spaces", "2 spaces"]), asks("Why?"), {}] },
      "{ id: scope, depends_on: fix, approval: How much?, choices: [all, first part] }",
    );
    expect(await screen.shows(/slow +running[\s\S]*fix \[1-2\] >$/)).toContain("Which name?\n    1. old\n    2. new");
    screen.enter("２");
    await screen.shows(/→ new[\s\S]*- 2 spaces[\s\S]*fix >$/);
    screen.enter("2");
    await screen.shows(/Why\?[\s\S]*fix >$/);
    screen.paste("第一行\nsecond line\n");
    await screen.shows(/ {2}第一行\n {2}second line\nfix >$/);
    screen.type("就这些样");
    screen.press("BSpace");
    screen.enter("");
    await screen.shows(/scope \[1-2\/n\]$/);
    screen.enter("y");
    await screen.shows("That is no choice");
    screen.press("C-u");
    screen.enter("2");
    await screen.shows(/scope +completed/);
    box.write("go", "");
    await screen.shows("exit=0");
    expect(await answersOf(box)).toEqual(["new", "2", "第一行\nsecond line\n就这些"]);
    expect((await box.json(["status", "asking"])).steps.scope.result).toBe("first part");
  });

  test("closes when it is answered elsewhere, and what was typed never answers the next", async () => {
    const third = { ...asks("Third?"), sh: "touch busy", waitFor: "on" };
    const { box, screen } = await asking({ slow: [{}], fix: [asks("First?"), asks("Second?"), third] });
    await screen.shows(/First\?[\s\S]*fix >$/);
    screen.type("half an ans");
    await screen.shows(/fix > half an ans$/);
    await box.json(["answer", "asking", "fix", "from afar", "--json"]);
    await screen.shows(/Answered elsewhere[\s\S]*Second\?[\s\S]*fix >$/);
    screen.enter("here");
    await until(() => box.exists("busy"));
    screen.type("too early\rand more");
    box.write("on", "");
    await screen.shows(/Third\?[\s\S]*fix >$/);
    screen.press("C-d");
    expect(await screen.shows("exit=3")).toMatch(/Third\?\nAnswer with: wfe answer run_asking_/);
    expect(await answersOf(box)).toEqual(["from afar", "here"]);
  });
});
