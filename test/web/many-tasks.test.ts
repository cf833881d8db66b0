import { describe, expect, onTestFinished, test } from "vitest";
import { readRun } from "../../src/store/load-run.ts";
import { until } from "../support/sandbox.ts";
import { isSkipped, open, PHONE, withBrowser } from "./browser-page.ts";
import { site } from "./dashboard.ts";

const TASK = `
  inputs: [{ name: line, required: true }, { name: protect, default: "${"tests/ *.test.js ".repeat(40)}" }]
  steps:
    - id: work
      env: { LINE: "{{ line }}" }
      run: |
        until [ -e "$HOME/go" ]; do sleep 0.1; done
        echo "$LINE" > cart.js; git commit -qam "$LINE"
`;

const TRIES = `
  steps:
    - { id: good, isolate: hold, run: "echo kept > good.md" }
    - { id: bad, isolate: true, run: "echo dropped > bad.md; false", retry: { max_attempts: 1 }, on_failure: skip }
`;

describe.skipIf(isSkipped)("in Chromium", () => {
  withBrowser();

  test("two runs are queued from the form, outlive a kill, and are merged, one through a conflict", async () => {
    const box = site({}, { max_runs: 1 });
    box.repository({ "cart.js": "price\n" });
    box.template("task", TASK);
    onTestFinished(() => void box.write("../user/go", ""));
    const { url } = await box.serve();
    const { page, region, sees, press, follow, stands, isAccessible } = await open(url, "new/task");
    const confirm = (name) => press(name, page.getByRole("dialog"));
    const queue = async (line) => {
      await page.goto(`${url}#/new/task`);
      await page.getByLabel("line", { exact: true }).fill(line);
      await page.getByLabel("Work on a git branch").check();
      await page.getByLabel("Put it in the queue").check();
      await page.getByText("More options").click();
      await page.getByLabel("Setup command").fill('echo done >> "$HOME/setups"');
      expect((await page.getByLabel("protect", { exact: true }).boundingBox()).height).toBeLessThan(60);
      await isAccessible();
      await press("Start run");
      await region("Graph").waitFor();
      return page.url().split("/").at(-1);
    };

    const [first, second] = [await queue("price * 1"), await queue("count")];
    await stands("Queued");
    await sees("it waits for its turn");
    await isAccessible();
    process.kill(readRun(`${box.home}/workflows/runs/${second}.json`).driver.pid, "SIGKILL");
    await follow("Runs");
    await press("Resume all");
    await isAccessible();
    await confirm("Resume");
    await sees("count", region("Queued"));
    await isAccessible();
    box.write("../user/go", "");

    for (const name of [first, second]) {
      await page.goto(`${url}#/runs/${name}`);
      await sees(name);
      await stands("Completed");
      await press("Merge");
      await confirm("Merge");
      await (name === first ? stands("Merged into main") : sees("conflicts with main in:"));
    }
    expect([box.read("cart.js"), box.read("../user/setups")]).toEqual(["price * 1\n", "done\ndone\n"]);
    await isAccessible();
    await press("Resolve with an agent");
    await isAccessible();
    await confirm("Resolve and merge");
    await sees("This run resolves the merge conflicts of");
    await follow(second);
    await stands("Merged into main");
    await until(() => box.git(["branch", "--format=%(refname:short)"]) === "main");
    expect(box.read("cart.js")).toBe("price * count\n");
    await isAccessible();
  });

  test("held work is read and merged, and a failed isolated attempt keeps its diff", async () => {
    const box = site();
    box.repository();
    box.template("tries", TRIES);
    const name = await box.run("tries");
    const { url } = await box.serve();
    const { page, region, sees, press, follow, isAccessible } = await open(
      url,
      `runs/${name}?step=bad&part=diff`,
      PHONE,
    );
    const panel = region("所选步骤");
    await sees("已丢弃", panel);
    await sees("dropped", panel.locator(".line-added"));
    await follow("good", region("已暂存，未合并"));
    await sees("kept", panel.locator(".line-added"));
    await isAccessible();
    await press("合并其成果");
    await press("合并", page.getByRole("dialog"));
    await sees("good.md", region("已改动"));
    expect([box.read("good.md"), box.exists("bad.md")]).toEqual(["kept\n", false]);
  });
});
