// How loops, clean-ups, early ends, fallbacks and outputs show in the terminal and in its JSON.
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { ABORTING, FALLING_BACK, LOOPING, SERVING, withLimitedClaude } from "../views/control-templates.ts";
import { hasTmux, terminal } from "./tmux.ts";

const printed = async (box, ...args) => (await box.wfe(args)).stdout;

test("a completed run gives its outputs and rounds, and names the failure that it went past and its early end", async () => {
  const box = sandbox();
  box.template("t", LOOPING);

  const { status, stdout, stderr } = await box.wfe(["run", "t"]);

  expect(status).toBe(0);
  expect(stdout).toBe('url: https://example.invalid/pull/7?<b>\nnotes:\n  first\n  url: second\nleft: {"done":3}\n');
  const closing = "Ended early by review, which skipped: ship\nFailed, and the run went on: lint\n";
  for (const text of ["build started, round 3", "down started as a clean-up", closing]) expect(stderr).toContain(text);
  const page = await printed(box, "show", "run_t");
  for (const text of [
    "build · completed · round 3/5",
    "#3 completed · round 2",
    "lint · failed · run went on",
    "ship · skipped · early end by review",
    "down · completed · clean-up",
    "Outputs\n  url: https://example.invalid/pull/7?<b>\n",
    closing,
  ])
    expect(page).toContain(text);
  expect(await printed(box, "runs")).toContain("└ Failed, and the run went on: lint");

  expect((await box.json(["session", "next", "run_t"])).message).toContain(closing);

  const json = await box.json(["show", "run_t", "--json"]);
  expect(json).toMatchObject({
    outputs: { url: "https://example.invalid/pull/7?<b>", left: { done: 3 } },
    awaits_clean_up: false,
    continued: ["lint"],
    steps: {
      build: { round: 3, attempts: 1, exit_code: 0 },
      lint: { status: "failed", exit_code: 7, continued: true },
      ship: { status: "skipped", finished_by: "review" },
    },
  });
  expect(json.steps.ship).not.toHaveProperty("exit_code");
  expect(json.attempts.map(({ round }) => round ?? "-").join("")).toBe("-123---");
  expect(await box.json(["stats", "--json"])).toMatchObject({ completed: 1, failed: 0, rejections: 0 });
});

test("an attempt has the round of the loop around it, which a goto starts again, and stdout has no clean-up's result", async () => {
  const box = sandbox();
  box.template("inner", "steps: [{ id: tick, run: 'echo >> ticks; wc -l < ticks' }]");
  box.template(
    "t",
    `
    steps:
      - { id: loop, workflow: inner, until: "result contains '2' or result contains '4'" }
      - { id: judge, depends_on: loop, run: "[ $(wc -l < ticks) = 4 ] && echo fine", on_failure: { goto: loop } }
      - { id: down, depends_on: judge, always: true, run: echo stopped }`,
  );

  expect(await printed(box, "run", "t")).toBe("fine\n");

  const { attempts, outputs } = await box.json(["show", "run_t", "loop", "--json"]);
  expect([attempts.map(({ round }) => round), outputs]).toEqual([[1, 2, 1, 2], null]);
});

test("a cancelled run's clean-up shows while it is owed, while it works and once it has failed", async () => {
  const box = sandbox();
  box.template("t", SERVING);
  const paused = await outcomeOf(box, ["run", "t"]);
  expect(paused).toMatchObject({ exit: 3, awaits_clean_up: false, steps: { down: { clean_up: "owed" } } });
  expect(paused.stderr).toContain("The clean-up has not run: down");

  const cancelling = box.start(["cancel", "run_t"]);
  await until(() => box.exists("began"));
  expect(await box.json(["status", "run_t"])).toMatchObject({ status: "failed", awaits_clean_up: true, active: true });
  expect(await printed(box, "statusline")).toBe("wfe ✗ t 1/3 down [cancelled, cleaning up]\n");
  expect(await printed(box, "runs")).toContain("└ Cleaning up");
  expect(await printed(box, "show", "run_t")).toMatch(/cancelled · cleaning up.*down · running · clean-up/s);

  box.write("go", "");
  await cancelling.done;
  expect(await box.json(["status", "run_t"])).toMatchObject({ awaits_clean_up: false, failed_clean_ups: ["down"] });
  expect(await printed(box, "runs")).toContain("└ Clean-up failed: down");
  expect(await printed(box, "statusline")).toBe("");
});

test("an attempt on a fallback is marked, and a step without one says until when it waits", async () => {
  const box = sandbox();
  await withLimitedClaude(box);
  scriptAgent(box);
  box.template("t", FALLING_BACK);

  const { exit, stderr, steps } = await outcomeOf(box, ["run", "t"]);

  expect(exit).toBe(3);
  const reset = steps.review.unavailable.reset_at.slice(0, 16).replace("T", " ");
  expect(stderr).toContain(`build unavailable until ${reset}`);
  expect(stderr).toMatch(/wfe resume run_t_\w+ --wait\n.*wfe resume run_t_\w+ --fallback <provider>\n/);
  const page = await printed(box, "show", "run_t");
  expect(page).toContain("#2 completed · scripted · fallback");
  expect(page).toContain(`review · pending\n  Waits for a provider until ${reset}: `);
  expect(await printed(box, "statusline")).toContain(`review (no provider until ${reset.slice(-5)}) [paused]`);

  const settings = JSON.parse(box.read(`${box.home}/workflows/config.yaml`));
  const down = { command: ["sh", "-c", "echo out of credit; exit 75"] };
  box.settings({ ...settings, providers: { ...settings.providers, down } });
  const both = (await box.wfe(["resume", "--fallback", "down"])).stderr;
  expect(both).toMatch(
    /"review" is unavailable:\n {2}claude, until \d{4}-.*: .+\n {2}down: .*out of credit.*\n.*\n.*--wait\n/,
  );
  expect(both).not.toContain("--fallback");
});

test.skipIf(!hasTmux)(
  "the live view counts rounds, and stays for the question of a failed run's clean-up",
  async () => {
    const box = sandbox();
    scriptAgent(box, { down: [{ outcome: "question", summary: "Drop the volume?" }, {}] });
    box.template("looping", LOOPING);
    box.template("aborting", ABORTING);
    const screen = await terminal(box, { rows: 50 });

    screen.enter('wfe run looping; echo "first=$?"');
    const looped = await screen.shows("first=0");
    expect(looped).toMatch(/✓ build +completed +round 3\/5/);
    expect(looped).not.toMatch(/✗ build|try \d/);

    screen.enter('wfe run aborting; echo "second=$?"');
    expect(await screen.shows("down >")).toContain("Drop the volume?");
    screen.enter("yes");
    expect(await screen.shows("second=1")).toMatch(/✓ down +completed +clean-up.* down done/);
    screen.close();
  },
);
