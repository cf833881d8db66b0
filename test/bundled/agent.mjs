// A `command` agent that plays a script: for each step, a list of turns, of which the last repeats.
// A turn is { write: { path: text }, sh, outcome, summary, data }, all optional. Each brief is kept in the folder.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const folder = process.argv[2];
const step = process.env.WFE_STEP;
const briefFile = (turn) => join(folder, `${encodeURIComponent(step)}.${turn}.md`);
const brief = readFileSync(0, "utf8");

let played = 0;
while (existsSync(briefFile(played))) played++;
writeFileSync(briefFile(played), brief);

const turns = [JSON.parse(readFileSync(join(folder, "script.json"), "utf8"))[step] ?? {}].flat();
const { write = {}, sh, outcome = "completed", summary, data } = turns[Math.min(played, turns.length - 1)];

for (const [path, text] of Object.entries(write)) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
if (sh) execFileSync("sh", ["-ec", sh], { encoding: "utf8", env: { ...process.env, BRIEF: briefFile(played) } });
console.log(JSON.stringify({ outcome, summary: summary ?? `${step} is done. ${Object.keys(write).join(" ")}`, data }));
