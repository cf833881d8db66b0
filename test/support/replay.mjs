#!/usr/bin/env node
// Replays recorded engine.py scenarios against an engine, each in a fresh HOME.
//   replay.mjs test/data/compat node dist/wfe.js
// Objects may have more keys than were recorded. After a `failure` call, a prompt may go on past the recorded text.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const [folder, ...words] = process.argv.slice(2);
const [program, ...leading] = words.map((word) => (existsSync(word) ? resolve(word) : word));
// In a zone where it is about noon, so that the date does not change on the way. POSIX counts hours westward.
const hoursWest = new Date().getUTCHours() - 12;
const TZ = `Etc/GMT${hoursWest < 0 ? "" : "+"}${hoursWest}`;
const today = new Date(Date.now() - hoursWest * 3_600_000).toISOString().slice(0, 10);

function matches(want, got, context, key) {
  if (want === "$TIME") return !Number.isNaN(Date.parse(got));
  if (want === "$TEXT") return typeof got === "string" && got !== "";
  if (typeof want === "string") {
    const text = want.replaceAll("$RUN", () => context.run).replaceAll("$TODAY", today);
    return got === text || (key === "prompt" && context.repeated && String(got).startsWith(text.trimEnd()));
  }
  if (want === null || typeof want !== "object") return want === got;
  if (got === null || typeof got !== "object") return false;
  if (Array.isArray(want) && want.length !== got.length) return false;
  return Object.entries(want).every(([name, value]) => matches(value, got[name], context, name));
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function firstDifference({ templates, calls }, home) {
  const templateFolder = join(home, "mem/mem/workflows/templates");
  mkdirSync(templateFolder, { recursive: true });
  for (const [name, text] of Object.entries(templates)) writeFileSync(join(templateFolder, name), text);
  const env = { HOME: home, PATH: process.env.PATH, LANG: "C.UTF-8", TZ };
  const context = { run: "", repeated: false };
  for (const call of calls) {
    const args = call.args.map((arg) => (arg === "$RUN" ? context.run : arg));
    const done = spawnSync(program, [...leading, ...args], { cwd: home, env, encoding: "utf8", timeout: 90_000 });
    const got = parse(done.stdout);
    if (args[0] === "create" && done.status === 0) context.run = got?.run_path;
    if (args[0] === "failure") context.repeated = true;
    const holds = call.exit === 0 ? done.status === 0 && matches(call.stdout, got, context) : done.status > 0;
    if (!holds)
      return `${call.args.join(" ")}\n  want ${call.exit} ${JSON.stringify(call.stdout)}\n  got  ${done.status} ${done.stdout}${done.stderr}`;
  }
}

const files = readdirSync(folder).filter((name) => name.endsWith(".json"));
let failed = 0;
for (const name of files) {
  const home = mkdtempSync(join(tmpdir(), "wfe-replay-"));
  const difference = firstDifference(JSON.parse(readFileSync(join(folder, name), "utf8")), home);
  rmSync(home, { recursive: true });
  if (difference) {
    failed += 1;
    console.log(`${name}: ${difference}`);
  }
}
console.log(`${files.length - failed} passed, ${failed} failed`);
process.exit(failed || !files.length ? 1 : 0);
