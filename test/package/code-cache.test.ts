import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";

test("a command gives the same answer without its code cache, with it, and with a damaged one", () => {
  const box = sandbox();
  const dist = join(box.root, "dist");
  cpSync(join(ROOT, "dist"), dist, { recursive: true, filter: (path) => !path.endsWith("dist/cache") });
  box.template("t", "steps: [{ id: 修复, prompt_template: x }]");
  const parse = (...flags) =>
    execFileSync(process.execPath, [...flags, join(dist, "wfe.js"), "parse", "t"], { env: box.env, encoding: "utf8" });
  const answer = parse();
  expect(answer).toContain("修复");
  const file = join(dist, "cache", readdirSync(join(dist, "cache"))[0]);
  const { ino, size } = statSync(file);
  expect([parse(), statSync(file).ino]).toEqual([answer, ino]);
  truncateSync(file, size - 1000);
  expect([parse(), parse("--jitless", "--no-expose-wasm"), parse()]).toEqual([answer, answer, answer]);
});
