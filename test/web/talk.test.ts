import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { until } from "../support/sandbox.ts";
import { isSkipped, open, PHONE, withBrowser } from "./browser-page.ts";
import { site } from "./dashboard.ts";

const briefOf = (box, step) => box.read(join(box.userHome, `brief-${step}`));

function postsOf(page) {
  const posts = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.postDataJSON()));
  return posts;
}

describe.skipIf(isSkipped)("in Chromium", () => {
  withBrowser();

  test("a user answers an agent and sends notes, later briefs hold them, and a late note offers the redo", async () => {
    const box = site();
    box.template(
      "api",
      `
      steps:
        - { id: build, prompt_template: Rename the API }
        - { id: review, depends_on: build, prompt_template: Review, on_failure: { goto: build } }
      `,
    );
    const questions = [
      { summary: "Keep the <b>old</b> name?", choices: ["Keep it", "Drop it"] },
      { summary: "Until?" },
    ];
    box.write("questions-build.json", JSON.stringify(questions));
    const name = await box.run("api");
    const { url } = await box.serve();
    const { page, region, sees, press, follow, stands, isAccessible } = await open(url, "runs");
    const [asked, panel, said] = ["build has a question", "Chosen step", "Notes and answers"].map(region);
    const [field, dialog, posts] = [
      asked.getByLabel("Your answer", { exact: true }),
      page.getByRole("dialog"),
      postsOf(page),
    ];

    await follow("Keep the <b>old</b> name?", region("Needs you"));
    await sees("Keep the <b>old</b> name?", asked);
    await page.waitForFunction("document.title.startsWith('Question')");
    await region("Graph")
      .getByRole("link", { name: /^Question build/ })
      .waitFor();
    await region("Timeline")
      .getByRole("link", { name: /^build #1 · Question/ })
      .waitFor();
    await sees("Not answered yet", panel);

    // What is half typed outlasts a change of the run, and a reload.
    await field.fill("but warn");
    await press("Send a note");
    await dialog.getByLabel("Note").fill("Also keep <i>v1</i>");
    await isAccessible();
    await dialog.getByLabel("Note").press("Enter");
    await sees("will be given it: build, review");
    await sees("Waits for an agent", said);
    expect(await field.inputValue()).toBe("but warn");
    await page.reload();
    expect(await field.inputValue()).toBe("but warn");
    await isAccessible();
    await press("Keep it");

    // The Enter that ends an input method's composition is not the one that sends.
    await sees("Until?", asked);
    expect(await field.inputValue()).toBe("");
    await field.focus();
    const input = await page.context().newCDPSession(page);
    await input.send("Input.imeSetComposition", { text: "mingnian", selectionStart: 8, selectionEnd: 8 });
    await input.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
    await input.send("Input.insertText", { text: "明年" });
    await page.keyboard.press("Shift+Enter");
    await page.keyboard.type("in May");
    await page.keyboard.press("Enter");
    await stands("Completed");
    expect(posts.map(({ text }) => text)).toEqual(["Also keep <i>v1</i>", "Keep it\n\nbut warn", "明年\nin May"]);
    for (const step of ["build", "review"]) for (const { text } of posts) expect(briefOf(box, step)).toContain(text);
    expect(await said.getByText("Given to build, review").count()).toBe(3);
    expect(await page.locator("main :is(b, i)").count()).toBe(0);
    await said.getByRole("link", { name: "Answer to build" }).last().click();
    await sees("but warn", panel);
    await sees("Drop it", panel);
    await isAccessible();

    const phone = await open(url, `runs/${name}`, PHONE);
    await phone.press("留言");
    await phone.sees("不重做就不会有智能体读到它");
    await phone.page.getByRole("textbox").fill("文档也要改");
    await phone.press("发送");
    await phone.sees("没有智能体收到", phone.region("留言与答复"));
    await phone.isAccessible();
    await press("Redo from build");
    await press("Redo");
    await said.getByText("Given to build, review").nth(3).waitFor();
    await stands("Completed");
    expect(briefOf(box, "review")).toContain("文档也要改");
  });

  test("a double click or a held Enter answers one question, and an answer that comes too late is refused", async () => {
    const box = site();
    const steps = ["a", "b", "c", "d", "e"].map((id, at, ids) => ({
      id,
      approval: `How much of ${id}?`,
      choices: ["all", "some"],
      depends_on: ids.slice(0, at),
    }));
    box.template("gates", JSON.stringify({ steps: [...steps, { id: "agent", prompt_template: "Work" }] }));
    box.write("hold-agent", "");
    const { url, api } = await box.serve();
    const { run: name } = await api("runs", { template: "gates", inputs: [] });
    const { page, region, sees, press } = await open(url, `runs/${name}`, { expected: /409/ });
    const posts = postsOf(page);
    const gate = (id) => region(`${id} needs your approval`);
    const all = (id) => gate(id).getByRole("button", { name: "all", disabled: false });
    // The page's time stands still, so the second click is within a double click's time however slow this machine is.
    await page.clock.install();
    await all("a").hover();
    const { x, y } = await all("a").boundingBox();
    await page.clock.pauseAt(Date.now() + 60_000);
    await page.mouse.click(x + 5, y + 5);
    await until(async () => (await gate("b").count()) > 0 || page.clock.runFor(100));
    expect(await gate("b").getByRole("button", { name: "all" }).boundingBox()).toMatchObject({ x, y });
    await page.mouse.click(x + 5, y + 5);
    await page.clock.resume();
    // A system may allow a double click more time than the page does. The browser then counts the clicks.
    await all("b").waitFor();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });

    await gate("b").getByRole("button", { name: "some" }).focus();
    await page.keyboard.down("Enter");
    await all("c").focus();
    await page.keyboard.down("Enter");
    await page.keyboard.up("Enter");

    // The terminal answers first, while the page still shows the question.
    await gate("c").getByLabel("Comment").fill("meant for c");
    const poll = new RegExp(`${name}\\?`);
    const before = await (await page.waitForResponse(poll)).body();
    await page.route(poll, (route) => route.fulfill({ body: before }));
    await box.wfe(["answer", name, "c", "some"]);
    await press("all", gate("c"));
    // The request ends first, so that `posts` does not depend on what happens to one while interception is switched off.
    await sees("the answer was not recorded", page.getByRole("alert"));
    await page.unroute(poll);
    await all("d").waitFor();
    await sees("the answer was not recorded", page.getByRole("alert"));
    expect(await gate("d").getByLabel("Comment").inputValue()).toBe("");

    expect(posts.map(({ step, text }) => `${step} ${text}`)).toEqual(["a all", "b some", "c all"]);
    const status = await box.json(["status", name]);
    expect(steps.map(({ id }) => status.steps[id].result)).toEqual(["all", "some", "some", null, null]);
    await box.wfe(["cancel", name]);
  });

  test("a run is paused, resumed in its moved folder, mended by the remedies of its pauses, and run again", async () => {
    const box = site();
    box.template(
      "checked",
      `
      inputs: [{ name: task }, { name: check }]
      steps:
        - { id: build, prompt_template: "{{ task }}" }
        - { id: check, depends_on: build, run: [test, -e, "{{ check }}"], on_failure: pause }
      `,
    );
    const hold = box.write("old/hold-build", "");
    box.write("old/proof", "");
    const { url, api } = await box.serve();
    const inputs = Object.entries({ task: "Build it", check: "porof" });
    const { run: name } = await api("runs", { template: "checked", inputs, cwd: "old" });
    const { page, region, sees, press, stands, isAccessible } = await open(url, `runs/${name}`, { expected: /409/ });
    const [dialog, posts] = [page.getByRole("dialog"), postsOf(page)];

    await sees("build has begun", region("Chosen step"));
    await press("Pause");
    await press("Pause", dialog);
    await stands("Paused");
    await sees("Steps that are at work finish first.");
    rmSync(hold);
    await page.getByText("finish first").waitFor({ state: "detached" });
    expect((await api(`runs/${name}`)).steps.map(({ state }) => state)).toEqual(["completed", "pending"]);

    renameSync(join(box.project, "old"), join(box.project, "new"));
    await press("Name the new folder");
    await dialog.getByLabel("Where is it now?").fill("nowhere");
    await press("Resume", dialog);
    await sees("nowhere is not a folder", dialog);
    await dialog.getByLabel("Where is it now?").fill("new");
    await press("Resume", dialog);

    await press("Redo build with a note");
    await dialog.getByLabel("Note").fill("Write the proof");
    await press("Send and redo");
    await sees("Your note was given to build.");
    expect(briefOf(box, "build")).toContain("Write the proof");
    await press("Change input: check");
    await dialog.getByLabel("check").fill("proof");
    await isAccessible();
    await press("Resume", dialog);
    await stands("Completed");
    expect(posts.at(-1).inputs).toEqual([["check", "proof"]]);

    await press("Run again");
    await dialog.getByText("Change inputs").click();
    await dialog.getByLabel("task").fill("Build it anew");
    await press("Start run");
    await page.getByRole("heading", { name: "Build it anew" }).waitFor();
    await stands("Completed");
    expect((await api("runs")).counts.completed).toBe(2);
    expect((await api(`runs/${name}`)).title).toBe("Build it");
  });
});
