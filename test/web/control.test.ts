import { describe, expect, test } from "vitest";
import { readRun } from "../../src/store/load-run.ts";
import { until } from "../support/sandbox.ts";
import { FALLING_BACK, LOOPING, SERVING, withLimitedClaude } from "../views/control-templates.ts";
import { isSkipped, open, PHONE, withBrowser } from "./browser-page.ts";
import { site } from "./dashboard.ts";

describe.skipIf(isSkipped)("in Chromium", () => {
  withBrowser();

  test("a run shows its outputs as text, its rounds, its early end and the failure that it went past", async () => {
    const box = site();
    box.template("looping", LOOPING);
    const name = await box.run("looping");
    const { url } = await box.serve();
    const { page, region, sees, follow, isAccessible } = await open(url, "runs");

    await follow(/Failed, and the run went on: lint/);
    await sees("https://example.invalid/pull/7?<b>", region("Outputs"));
    await sees("Ended early by review, which skipped: ship");
    const panel = region("Chosen step");
    await follow(/^Completed build 3\/5/, region("Graph"));
    await follow("Round 2 · Completed", panel);
    await sees('{"done": 2}', panel);
    expect(await region("Rejections and failures").getByRole("link").allInnerTexts()).toEqual([
      expect.stringContaining("lint"),
    ]);
    await follow(/^Failed lint/, region("Graph"));
    await sees("Run went on", panel);
    expect(await panel.getByRole("button").allInnerTexts()).toEqual(["Redo from here", ""]);
    await isAccessible();

    box.template("endless", "steps: [{ id: poll, run: 'true', until: round == 2, max_rounds: 1 }]");
    await page.goto(`${url}#/runs/${await box.run("endless")}`);
    await follow(/^Paused poll/, region("Graph"));
    expect(await panel.getByRole("button").allInnerTexts()).toEqual(["Skip", "Redo from here", ""]);

    await page.goto(`${url}#/templates/looping`);
    await sees("until: data.done >= 3", region("Loops, clean-ups and providers"));
    await sees("{{ steps.build.data }}", region("Outputs"));

    const phone = await open(url, `runs/${name}?step=ship`, PHONE);
    await phone.sees("review 提前结束", phone.region("所选步骤"));
    await phone.isAccessible();
  });

  test("a cancel runs the clean-up, a resume finishes it after a kill, and its failure is shown", async () => {
    const box = site();
    box.template("serving", SERVING);
    const name = await box.run("serving");
    const { url, api } = await box.serve();
    const { page, region, sees, press, follow, stands } = await open(url, `runs/${name}`);
    const dialog = page.getByRole("dialog");

    await sees("The clean-up will run when the run ends or is cancelled: down");
    await follow(/^Completed up/, region("Graph"));
    await press("Redo from here");
    await sees(/The clean-up down has not run.*cancel the run, and then redo from up/s, dialog);
    await page.keyboard.press("Escape");
    await press("Cancel run");
    await sees("Its clean-up will still run", dialog);
    await press("Cancel run", dialog);
    await stands("Cleaning up");
    expect((await api("runs")).counts).toMatchObject({ running: 1, failed: 0 });

    await until(() => box.exists("began"));
    process.kill(readRun(`${box.home}/workflows/runs/${name}.json`).driver.pid, "SIGKILL");
    await sees("The clean-up has not ended: down");
    expect((await api("runs")).counts).toMatchObject({ waiting: 1, failed: 0 });
    box.write("go", "");
    await press("Resume");
    await sees("The run stays cancelled", dialog);
    await press("Resume", dialog);

    await sees(/The clean-up "down" failed.*no such container/);
    await stands("Cancelled");
    await follow("Runs");
    await sees("Clean-up failed: down", region("Finished"));
  });

  test("the form names a fallback, an attempt on one is marked, and a step without one says until when it waits", async () => {
    const box = site();
    await withLimitedClaude(box);
    box.template("t", FALLING_BACK);
    const name = await box.run("t");
    const { url } = await box.serve();
    const { page, region, sees, press, follow, stands } = await open(url, `runs/${name}?step=build`);

    await sees("Fallback provider", region("Chosen step"));
    await follow(/^Pending review/, region("Graph"));
    await sees(/Waits for a provider until \d{4}-/, region("Chosen step"));

    await page.goto(`${url}#/new/t`);
    await page.getByText("More options").click();
    await page.getByLabel("Fallback provider").selectOption("scripted");
    await press("Start run");
    await stands("Completed");
  });
});
