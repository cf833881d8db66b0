import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";

const ENGLISH = [
  "is scripted",
  "To use a real agent",
  "Sort a copy by value in median",
  "fails with the original ones",
  "Checked by the engine",
];
const CHINESE = ["是脚本", "要用真正的智能体", "median 改为对副本按数值排序", "换回最初的测试则失败"];

test.each([
  ["English by default", {}, undefined, ENGLISH],
  ["Chinese in a Chinese locale", { LANG: "zh_CN.UTF-8" }, undefined, CHINESE],
  ["the language of the user's settings", {}, "language: zh\n", CHINESE],
])(
  "the demo catches a weakened test and commits a fix, with no git identity, in %s",
  async (_, env, settings, texts) => {
    const box = sandbox(env);
    rmSync(join(box.userHome, ".gitconfig"));
    if (settings) box.write(join(box.home, "workflows/config.yaml"), settings);

    const { stdout, stderr } = await promisify(execFile)(process.execPath, [join(ROOT, "examples/demo/demo.mjs")], {
      env: { ...box.env, TMPDIR: box.project },
    });

    for (const text of texts) expect(stdout + stderr).toContain(text);
    const repository = join(
      box.project,
      readdirSync(box.project).find((name) => name.startsWith("wfe-demo-")),
      "project",
    );
    expect(box.git(["log", "-1", "--format=%s"], repository)).toBe(texts[2]);
    // The agent sorts a copy only once the auditor's finding has reached it.
    expect(box.git(["show", "HEAD:median.mjs"], repository)).toContain("[...numbers].sort((a, b) => a - b)");
    expect(box.git(["show", "HEAD:test.mjs"], repository)).toContain("expect(median([2, 10, 9]), 9)");
    expect(box.git(["status", "--porcelain"], repository)).toBe("");
    expect(box.exists(join(box.home, "workflows/runs"))).toBe(false);
  },
);
