// A `command` provider that plays a script: `node scripted-agent.mjs script.json calls.jsonl`.
// The script has a list of turns for each step, of which the last repeats; a step without any completes.
// A turn is a report, or has `exit`; it may first run `sh`, and `waitFor` a file.
// To ask, and to complete once answered: `[{ outcome: "question", summary: "Which?", choices: ["a", "b"] }, {}]`.
import { execSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const [scriptFile, callsFile] = process.argv.slice(2);
const step = process.env.WFE_STEP;
const brief = readFileSync(0, "utf8");
const earlier = readFileSync(callsFile, "utf8")
  .split("\n")
  .filter((line) => line.startsWith(`{"step":${JSON.stringify(step)},`));
appendFileSync(
  callsFile,
  `${JSON.stringify({ step, pid: process.pid, parent: process.ppid, cwd: process.cwd(), brief, env: process.env })}\n`,
);

const turns = JSON.parse(readFileSync(scriptFile, "utf8"))[step] ?? [{}];
const { sh, waitFor, exit, ...report } = turns[Math.min(earlier.length, turns.length - 1)];
if (sh) execSync(sh, { stdio: "inherit" });
for (const deadline = Date.now() + 120_000; waitFor && !existsSync(waitFor) && Date.now() < deadline; ) await sleep(20);
if (exit === undefined) console.log(JSON.stringify({ outcome: "completed", summary: `${step} done`, ...report }));
else process.exitCode = exit;
