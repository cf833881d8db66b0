import { expect, onTestFinished, test } from "vitest";
import { quietPort } from "../support/port.mjs";
import { CHROMIUM, launchChromium } from "./chromium.mjs";
import { site } from "./dashboard.ts";

test.skipIf(!CHROMIUM && !process.env.CI)("a copied link holds no token, and opens only for who has one", async () => {
  const box = site();
  box.template("ask", "{ name: ask, steps: [{ id: ask, approval: Ready? }] }");
  const view = `#/runs/${await box.run("ask")}?step=ask`;
  const { url, stop } = await box.serve(await quietPort());
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const own = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
  const visit = async (context, address, text) => {
    const page = await context.newPage();
    page.setDefaultTimeout(90_000);
    await page.goto(address, { waitUntil: "commit" });
    await page.getByText(text).first().waitFor();
    return page;
  };

  const page = await visit(own, `${url}${view}`, "Ready?");
  await page.getByRole("button", { name: "Copy link" }).click();
  await page.getByText("Copied").waitFor();
  const link = await page.evaluate("navigator.clipboard.readText()");
  expect(link).toBe(`${url.origin}/${view}`);

  await visit(own, link, "Ready?");
  const stranger = await visit(await browser.newContext(), link, "lacks the dashboard's token");
  expect(await stranger.content()).not.toContain(url.searchParams.get("token"));

  await stop();
  const again = await box.serve(url.port);
  await visit(own, link, "lacks the dashboard's token");
  await visit(own, again.url.href, "Needs you");
  await visit(own, link, "Ready?");
});
