import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const ENGINE = "plugin/engine";
const LOCK = "node_modules/fs-native-extensions";
const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"];

function assemble() {
  const { name, version, type, license } = JSON.parse(readFileSync("package.json", "utf8"));
  const lock = [`${LOCK}/LICENSE`, ...PLATFORMS.map((platform) => `${LOCK}/prebuilds/${platform}`)];
  rmSync(ENGINE, { recursive: true, force: true });
  for (const part of ["dist", "templates", "personas", "LICENSE", ...lock]) {
    cpSync(part, `${ENGINE}/${part}`, {
      recursive: true,
      filter: (path) => !/^dist\/cache$|\.(bare|d\.ts)$/.test(path),
    });
  }
  writeFileSync(`${ENGINE}/package.json`, JSON.stringify({ name, version, type, license }));
}

/**
 * Claude Code copies a plugin's folder and nothing around it, so the plugin carries an engine of its own. The whole
 * package cannot be the plugin: Claude Code would install every development dependency of a checkout's lock file.
 */
export default function build() {
  // Only then is dist/ complete.
  process.once("beforeExit", assemble);
}
