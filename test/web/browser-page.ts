import axe from "axe-core";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { CHROMIUM, launchChromium } from "./chromium.mjs";

export const isSkipped = !CHROMIUM && !process.env.CI;
if (isSkipped) console.warn("Chromium is not on PATH, so the dashboard's browser tests are skipped.");

export const PHONE = { locale: "zh-CN", colorScheme: "dark", viewport: { width: 360, height: 740 } };

let browser: Browser;

/** Starts one browser for the tests of the current suite. */
export function withBrowser() {
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
}

/** A page that fails the test if it logs an error other than `expected`, or asks anything of another origin. */
export async function open(url, hash, { expected, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
  context.setDefaultTimeout(90_000);
  const page = await context.newPage();
  const faults = [];
  page.on("console", (line) => line.type() === "error" && !expected?.test(line.text()) && faults.push(line.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("request", (request) => new URL(request.url()).origin !== url.origin && faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(`${url}#/${hash}`);
  const region = (name) => page.getByRole("region", { name, exact: true });
  return {
    page,
    region,
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
    follow: (name, within = page) => within.getByRole("link", { name }).first().click(),
    stands: (status) => page.locator("main > dl").getByText(status, { exact: true }).waitFor(),
    /** No serious finding of axe, and nothing wider than the window. */
    async isAccessible() {
      if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
      const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
      expect(await page.evaluate("document.documentElement.scrollWidth - innerWidth")).toBeLessThanOrEqual(0);
    },
  };
}
