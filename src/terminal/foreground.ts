import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** Our process group, and the one that has the terminal. */
function groups(): string[] {
  if (process.platform !== "linux") {
    const { stdout } = spawnSync("ps", ["-o", "pgid=,tpgid=", "-p", String(process.pid)], { encoding: "utf8" });
    return (stdout ?? "").trim().split(/\s+/);
  }
  const stat = readFileSync("/proc/self/stat", "utf8");
  const [, , ours = "", , , front = ""] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return [ours, front];
}

/** False after `&` or `bg`. Drawing would then spoil the shell's prompt, and reading a key would stop the whole run. */
export function isInForeground(): boolean {
  const [ours, front] = groups();
  return ours === front || !(Number(front) > 0);
}
