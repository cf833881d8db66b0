import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export const CHROMIUM = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

/** Headless, and with no traffic of its own. */
export function launchChromium() {
  if (!CHROMIUM) throw new Error("Chromium is not on PATH. On Debian: apt-get install chromium");
  const off = ["gpu", "quic", "background-networking", "component-update", "sync"].map((name) => `--disable-${name}`);
  return chromium.launch({ executablePath: CHROMIUM, args: [...off, "--no-first-run"] });
}
