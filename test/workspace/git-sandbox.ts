import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { takeBaseline } from "../../src/workspace/baseline.ts";
import { sandbox } from "../support/sandbox.ts";

/** A sandbox whose environment is also this process's, for calling src/workspace directly. */
export function gitSandbox(extraEnv = {}) {
  const box = sandbox();
  const before = process.env;
  process.env = { ...box.env, ...extraEnv };
  onTestFinished(() => {
    process.env = before;
  });
  return {
    ...box,
    sh: (script, cwd = box.project) =>
      execFileSync("sh", ["-ec", script], { cwd, env: box.env, encoding: "utf8", stdio: "pipe" }),
    /** Takes a baseline, as a new run does. */
    async begin(cwd = box.project) {
      const runsFolder = join(box.home, "workflows/runs");
      const folders = { runsFolder, runFolder: join(runsFolder, ".wfe/run_test") };
      mkdirSync(folders.runFolder, { recursive: true });
      return { ...folders, baseline: await takeBaseline(cwd, folders) };
    },
  };
}

export const ODD_NAMES = [
  "说明 文档.md",
  "two\nlines",
  "-rf",
  "[a]*.txt",
  ":(top)x",
  `it's "$HOME"`,
  "back\\slash",
  "esc\u001b[0m",
];
