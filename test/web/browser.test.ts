import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { quietPort } from "../support/port.mjs";
import { until } from "../support/sandbox.ts";
import { isSkipped, open, withBrowser } from "./browser-page.ts";
import { REWORK, site } from "./dashboard.ts";

describe.skipIf(isSkipped)("in Chromium", () => {
  withBrowser();

  test("a run is started from the form, followed through a rejection, approved, and redone from a step", async () => {
    const box = site();
    box.repository({ "cart.js": "price\n" });
    box.template("rework", REWORK);
    const hold = box.write("hold-audit", "");
    const { page, region, sees, press, follow, stands, isAccessible } = await open((await box.serve()).url, "runs");
    const [graph, panel] = [region("Graph"), region("Chosen step")];

    await follow("Choose a template");
    await sees("Fix, audit, approve");
    await isAccessible();
    await follow("Run rework");
    await page.getByLabel("task").fill('the "cart" 总价');
    await page.getByLabel("depth").selectOption("full");
    await isAccessible();
    await press("Start run");

    // The view follows the run to the step that is at work, and shows its log while it grows.
    await sees("audit has begun", panel);
    await stands("Running");
    await sees("cart.js", region("Summary"));
    expect(await page.getByRole("button", { name: /^Undo/ }).count()).toBe(0);
    await graph.getByRole("link", { name: /^Running audit/ }).waitFor();
    await isAccessible();
    await follow(/^Running audit/, graph);
    await follow("Log", panel);
    rmSync(hold);
    await sees("audit has ended", panel);
    await stands("Needs approval");
    await sees("The total ignores the count", region("Rejections and failures"));
    await graph.getByRole("img", { name: "audit can send the work back to fix; loops: 1 of 2" }).waitFor();
    await sees("$1.00");

    await follow(/^fix #2/, region("Timeline"));
    await panel.getByRole("heading", { name: "fix", exact: true }).waitFor();
    await follow("Brief", panel);
    await sees(/Fix: the "cart" 总价 full notes\/the "cart" 总价\.md.*The total ignores the count/s, panel);
    await sees("$0.25", panel);
    await isAccessible();
    await follow("Changes");
    await sees("price * count");
    await isAccessible();

    await page.getByLabel("Comment").fill("Looks right");
    await press("Approve");
    await stands("Completed");
    const name = /runs\/([^?]+)/.exec(page.url())[1];
    const { steps } = await box.json(["status", name]);
    expect([steps.ship.result, steps.tag.result.trim()]).toEqual(["Looks right", "tagged"]);

    await follow("Overview");
    await follow(/^Completed audit/, graph);
    await sees("#2 Completed", panel);
    await press("Redo from here");
    await sees("tag", page.getByRole("dialog"));
    expect(await page.getByRole("dialog").locator(".tag").allTextContents()).toEqual(["audit", "ship", "tag"]);
    await isAccessible();
    await press("Redo");
    await sees("#3 Completed", panel);
    await stands("Needs approval");
    expect(
      await region("Timeline")
        .getByRole("link", { name: /^fix #/ })
        .count(),
    ).toBe(2);

    await follow(/^rework$/);
    await sees("Over the latest 1 run");
    const audit = await page
      .getByRole("row", { name: /^audit/ })
      .getByRole("cell")
      .allTextContents();
    expect(audit).toEqual(["3", "0%", "33%", expect.stringMatching(/\ds$|ms$/), "$0.25"]);
    await isAccessible();
  });

  test("on a dark phone in Chinese, a rejection's comment goes back to the fixer, and the run is cancelled", async () => {
    const box = site();
    box.template("rework", REWORK);
    const name = await box.run("rework", "task=购物车");
    const phone = { locale: "zh-CN", colorScheme: "dark", viewport: { width: 360, height: 740 } };
    const { page, region, sees, press, follow, stands, isAccessible } = await open((await box.serve()).url, "", phone);

    await sees("购物车", region("等你处理"));
    await isAccessible();
    await follow("购物车");
    await page.getByLabel("意见").fill("请补上测试");
    await isAccessible();
    box.write("hold-fix", "");
    await press("驳回");
    await stands("运行中");
    await sees("fix has begun", region("所选步骤"));
    await follow("任务书");
    await sees("请补上测试", region("所选步骤"));
    await sees("驳回 ship", region("留言与答复"));

    await press("取消运行");
    await press("取消运行", page.getByRole("dialog"));
    await stands("已取消");
    expect((await box.json(["status", name])).status).toBe("failed");

    await press("English");
    await press("Light theme");
    await page.reload();
    await stands("Cancelled");
    expect(await page.locator("html").getAttribute("data-theme")).toBe("light");
  });

  test("with the keyboard alone, a paused run is found, resumed past its budget, and a failing step skipped", async () => {
    const box = site();
    box.template("echo", "{ name: echo, steps: [{ id: say, run: echo hello }] }");
    box.template(
      "costly",
      `
      name: costly
      max_cost_usd: 0.2
      steps:
        - { id: think, prompt_template: Think }
        - { id: more, depends_on: [think], prompt_template: More }
        - { id: flaky, depends_on: [more], run: exit 1, on_failure: pause }
      `,
    );
    await box.run("costly");
    await box.run("echo");
    const { page, region, sees, stands } = await open((await box.serve()).url, "runs");
    const { keyboard } = page;
    const tabTo = async (text) => {
      const target = page.locator(":is(a, button):focus", { hasText: text });
      await until(async () => (await target.count()) > 0 || keyboard.press("Tab"));
      await keyboard.press("Enter");
    };

    await region("Finished").waitFor();
    expect(await page.getByRole("heading", { level: 2 }).allTextContents()).toEqual(["Needs you", "Finished"]);
    await keyboard.press("/");
    await keyboard.type("BUDGET costly");
    await region("Finished").waitFor({ state: "detached" });
    await tabTo("costly");
    await stands("Paused");
    await tabTo("Resume");
    await page.locator("dialog input:focus").waitFor();
    await keyboard.type("3");
    await keyboard.press("Enter");
    await sees('Step "flaky" failed');
    await page.getByRole("dialog").waitFor({ state: "detached" });

    await keyboard.press("k");
    await sees("more is done", region("Chosen step"));
    await page.waitForURL(/step=more/);
    await keyboard.press("j");
    await tabTo("Skip");
    await page.getByRole("dialog").waitFor();
    await keyboard.press("Tab");
    await tabTo("Skip");
    await stands("Completed");
  });

  test("markup in an id, an input, a result, a log, a question and a diff shows as text", async () => {
    const box = site();
    box.repository();
    const markup = "<script>window.ran=1</script><img src=x onerror=window.ran=1>";
    box.template(
      "markup",
      `
      name: markup
      inputs: [{ name: text }]
      steps:
        - { id: "<b>a#?&%", env: { TEXT: "{{ text }}" }, run: 'echo "$TEXT" | tee page.html' }
        - { id: ask, depends_on: ["<b>a#?&%"], approval: "{{ text }}" }
      `,
    );
    await box.run("markup", `text=${markup}`);
    const { page, region, sees, follow } = await open((await box.serve()).url, "runs");
    const showsAsText = async (within) => {
      await sees(markup, within);
      expect(await page.locator("main :is(script, img, b)").count()).toBe(0);
    };

    await showsAsText(region("Needs you"));
    await follow("markup");
    await showsAsText(region("ask needs your approval"));
    await follow("<b>a#?&%", region("Graph"));
    await page.waitForURL(/step=/);
    await page.reload();
    await region("Chosen step").getByRole("heading", { name: "<b>a#?&%" }).waitFor();
    await showsAsText(region("Chosen step"));
    await follow("Log");
    await showsAsText(page.locator(".log"));
    await follow("Changes");
    await showsAsText(page.locator("details"));
    expect(await page.evaluate("window.ran")).toBeUndefined();
  });

  test("the page catches up by itself after its connection drops, and follows a restarted dashboard", async () => {
    const box = site();
    box.template("ask", "{ name: ask, steps: [{ id: ask, approval: Ready? }] }");
    const name = await box.run("ask");
    const { url, stop } = await box.serve(await quietPort());
    const { page, sees, stands } = await open(url, `runs/${name}`, { expected: /Failed to load resource/ });
    await stands("Needs approval");

    await page.context().setOffline(true);
    await sees("Connection lost");
    await box.wfe(["approve", name, "ask"]);
    await page.context().setOffline(false);
    await stands("Completed");
    expect(await page.getByText("Connection lost").count()).toBe(0);

    await stop();
    await sees("Connection lost");
    await box.wfe(["resume", name, "--from", "ask"]);
    const again = await box.serve(url.port);
    await sees("The dashboard was restarted");
    await (await page.context().newPage()).goto(again.url.href);
    await stands("Needs approval");
  });

  test("a template shows its faults, and a refused form keeps what was typed", async () => {
    const box = site();
    box.template("rework", REWORK);
    box.template(
      "typo",
      "name: typo\nsteps:\n  - { id: build, run: make }\n  - { id: b, run: x, depends_on: biuld }\n",
    );
    const { url } = await box.serve();
    const { page, sees, press, follow, isAccessible } = await open(url, "templates/typo", { expected: /409/ });
    await sees('did you mean "build"?');
    await sees("typo.yaml:4:");
    await isAccessible();

    await follow("New run");
    await page.getByLabel("Template", { exact: true }).selectOption("rework");
    await page.getByLabel("task").fill("a long thought");
    await page.getByLabel("Start in this directory").fill("nowhere");
    await press("Start run");
    await sees("nowhere is not a folder", page.getByRole("alert"));
    expect(await page.getByLabel("task").inputValue()).toBe("a long thought");
  });

  test("a long log opens at its end, and earlier parts join on", async () => {
    const box = site();
    box.template("count", "{ name: count, steps: [{ id: count, run: seq 20000 }] }");
    const name = await box.run("count");
    const { page, press } = await open((await box.serve()).url, `runs/${name}?part=log`);
    const log = page.locator("pre");
    const lines = async () => (await log.textContent()).trimEnd().split("\n").map(Number);
    const tail = await lines();
    expect([tail[0] > 1, tail.at(-1)]).toEqual([true, 20_000]);
    expect(await log.evaluate((pre) => pre.scrollHeight - pre.scrollTop - pre.clientHeight)).toBeLessThan(2);

    await press("Load earlier");
    await page.getByRole("button", { name: "Load earlier" }).waitFor({ state: "detached" });
    expect(await lines()).toEqual(Array.from({ length: 20_000 }, (_, at) => at + 1));
  });

  test("in a large run, every step can be reached: in a long chain, a for_each and a nested workflow", async () => {
    const box = site();
    box.template("inner", "{ name: inner, steps: [{ id: deep, run: echo from inside }] }");
    const chain = Array.from({ length: 80 }, (_, n) => ({
      id: `s${n}`,
      run: `echo link ${n}`,
      depends_on: n ? [`s${n - 1}`] : [],
    }));
    const each = { id: "each", for_each: '"a,b,c" | split: ","', run: ["echo", "item {{ item }}"] };
    box.template(
      "large",
      JSON.stringify({ name: "large", steps: [...chain, each, { id: "nest", workflow: "inner" }] }),
    );
    const name = await box.run("large");
    const { url } = await box.serve();
    const { page, region, sees, follow, isAccessible } = await open(url, `runs/${name}?step=s70`);
    const [graph, timeline, panel] = ["Graph", "Timeline", "Chosen step"].map(region);

    await sees("link 70", panel);
    expect(await graph.locator(".box strong").allTextContents()).toEqual(["s68", "s69", "s70", "s71", "s72"]);
    await isAccessible();
    await graph.getByTitle("s3", { exact: true }).click();
    await sees("link 3", panel);
    await timeline.getByRole("link", { name: "Completed s3", exact: true }).hover();
    await page.mouse.wheel(0, 5000);
    await follow("Completed each[2]", timeline);
    await sees("item c", panel);
    await follow("Completed nest", timeline);
    await follow("deep", graph);
    await sees("from inside", panel);
    await follow("Up one level");
    await graph.getByRole("link", { name: /^Completed nest/ }).waitFor();
  });
});
