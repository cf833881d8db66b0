import { describe, expect, test } from "vitest";
import { isSkipped, open, PHONE, withBrowser } from "./browser-page.ts";
import { site } from "./dashboard.ts";

/** The scripted `fix` writes "price + 0" into cart.js, which only the weakened test accepts. */
const WEAKENED = `
  steps:
    - { id: weaken, run: "echo 'grep -q price cart.js # <b>any</b> price' > test.sh" }
    - { id: fix, depends_on: weaken, prompt_template: Fix, verify: sh test.sh, protect: [test.sh], retry: { max_attempts: 2 } }
    - { id: docs, depends_on: fix, prompt_template: Document }
    - { id: tidy, depends_on: docs, run: "echo tidied >> cart.js" }
`;

describe.skipIf(isSkipped)("in Chromium", () => {
  withBrowser();

  test("a referred check is read, rejected and accepted, and the evidence says what the result rests on", async () => {
    const box = site();
    box.repository({
      "cart.js": "price\n",
      "test.sh": "grep -q count cart.js || { echo 'no count'; echo; exit 1; }\n",
    });
    box.template("weakened", WEAKENED);
    box.template("trusting", "steps: [{ id: docs, prompt_template: Document }]");
    const [trusting, name] = [await box.run("trusting"), await box.run("weakened")];
    const { url } = await box.serve();
    const { page, region, sees, press, follow, stands, isAccessible } = await open(url, `runs/${name}`);
    const phone = await open(url, `runs/${name}`, PHONE);

    const asked = region("The check of fix needs your decision");
    await sees("sh test.sh passes only with the changed tests", asked);
    await sees("<b>any</b> price", asked.locator(".line-added"));
    await sees("no count", asked.locator(".text.code"));
    await isAccessible();
    await phone.region("fix 的核验需要你来决定").waitFor();
    await phone.isAccessible();
    await asked.getByPlaceholder("if you reject, fix gets it").fill("Keep the count");
    await press("Reject");
    await sees("Keep the count", region("Notes and answers"));
    await press("Approve");

    await stands("Completed");
    await stands("Checks are stale");
    await sees("with changed tests that a person accepted", region("Checked by the engine"));
    await sees("docs", region("Only claimed by a model"));
    await sees("The change to test.sh (fix)", region("Accepted by a person"));
    await follow(/^Completed fix/, region("Graph"));
    await page.getByText("A person accepted this").click();
    await sees("no count", region("Chosen step").locator(".text.code"));
    await isAccessible();
    await phone.sees("已过时：此后文件又有改动");
    await phone.isAccessible();

    await page.goto(`${url}#/runs/${trusting}`);
    await stands("Nothing verified");
    await sees("Nothing was verified", region("Evidence"));

    await follow("Stats");
    const chart = page.getByRole("img", { name: "Runs over time, 2 in all" });
    await chart.locator(".part-completed").first().waitFor();
    await follow("Cost");
    await page.getByRole("img", { name: "Cost over time, $1.00 in all" }).waitFor();
    await page.getByText("As a table").click();
    const row = region("By template").getByRole("row", { name: "weakened" });
    expect((await row.getByRole("cell").allTextContents()).join(" ")).toMatch(/^1 1 0 0 0 1 \S+ – \$0\.75$/);
    await isAccessible();
    await phone.follow("统计");
    await phone.region("按模板").waitFor();
    await phone.isAccessible();
  });
});
