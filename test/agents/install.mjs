import { execFileSync, spawnSync } from "node:child_process";

/** Installs this folder's package, unless its pinned versions are there. */
export default function install() {
  const cwd = new URL(".", import.meta.url);
  if (spawnSync("npm", ["ls", "--include=dev"], { cwd }).status === 0) return;
  const flags = ["--ignore-scripts", "--include=dev", "--include=optional", "--no-audit", "--no-fund"];
  // `npm ci` would refuse the lock file, which lacks some optional binaries for other platforms than Linux.
  execFileSync("npm", ["install", "--no-save", ...flags], { cwd, stdio: "inherit" });
}
