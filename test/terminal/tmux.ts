import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { until, WFE } from "../support/sandbox.ts";

/** Where a program is, or undefined. */
export const located = (program) =>
  spawnSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8" }).stdout.trim() || undefined;

const TMUX = located("tmux");
export const hasTmux = TMUX !== undefined;

/** A real terminal with a shell in the sandbox's project, `wfe` on its PATH, and a tmux server that ends with it. */
export async function terminal(box, { columns = 80, rows = 30, shell = "bash --norc --noprofile" } = {}) {
  const bin = join(box.root, "bin");
  mkdirSync(bin);
  symlinkSync(WFE, join(bin, "wfe"));
  const env = { ...box.env, PATH: `${bin}:${box.env.PATH}`, SHELL: "/bin/sh" };
  const server = ["-u", "-f", "/dev/null", "-S", join(box.root, "tmux")];
  const tmux = (...args) => execFileSync(TMUX, [...server, ...args], { env, encoding: "utf8", stdio: "pipe" });
  tmux("new-session", "-d", "-x", String(columns), "-y", String(rows), "-c", box.project, `exec ${shell}`);
  /** The screen with all that has scrolled off it. */
  const text = (...flags) => tmux("capture-pane", "-p", "-S", "-", ...flags).trimEnd();
  async function shows(pattern) {
    const isThere = (screen) => (typeof pattern === "string" ? screen.includes(pattern) : pattern.test(screen));
    return until(() => [text()].find(isThere)).catch(() => {
      throw new Error(`The terminal never showed ${pattern}:\n${text()}`);
    });
  }
  await shows(/\S/);
  return {
    text,
    shows,
    close: () => spawnSync(TMUX, [...server, "kill-server"]),
    coloured: () => text("-e"),
    press: (...keys) => tmux("send-keys", ...keys),
    type: (typed) => tmux("send-keys", "-l", "--", typed),
    enter: (line) => tmux("send-keys", "-l", "--", `${line}\r`),
    /** As a terminal pastes: between marks, if the program has asked for them. */
    paste: (pasted) => tmux("set-buffer", "--", pasted, ";", "paste-buffer", "-p"),
    resize: (x, y = rows) => tmux("resize-window", "-x", String(x), "-y", String(y)),
  };
}
