import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** Our process group, and the terminal's foreground process group. */
function processGroups(): string[] {
  if (process.platform !== "linux") {
    const { stdout } = spawnSync("ps", ["-o", "pgid=,tpgid=", "-p", String(process.pid)], { encoding: "utf8" });
    return (stdout ?? "").trim().split(/\s+/);
  }
  const stat = readFileSync("/proc/self/stat", "utf8");
  const [, , ours = "", , , foreground = ""] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return [ours, foreground];
}

/** False after `&` or `bg`. Drawing would then spoil the shell's prompt, and reading a key would stop the whole run. */
export function isInForeground(): boolean {
  const [ours, foreground] = processGroups();
  return ours === foreground || !(Number(foreground) > 0);
}
