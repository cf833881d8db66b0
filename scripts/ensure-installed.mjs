// Installs the development dependencies where they are missing or older than the lock file.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), "utf8"));

function isInstalled() {
  const { dependencies, devDependencies } = readJson("package.json");
  const { packages } = readJson("package-lock.json");
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const folder = `node_modules/${name}`;
    return (
      existsSync(join(root, folder, "package.json")) &&
      readJson(folder, "package.json").version === packages[folder]?.version
    );
  });
}

if (!isInstalled()) {
  // `npm install --global <git url>` runs this through `prepare`, and hands its own flags down.
  const flags = ["--global=false", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund", "--dry-run=false"];
  const { status } = spawnSync("npm", ["ci", ...flags], { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
