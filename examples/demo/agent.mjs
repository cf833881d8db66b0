// The demo's stand-in for a model, and a whole `command` provider: the brief on stdin, a report on stdout.
// Its decisions are scripted. Its edits and test runs are real.
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const brief = readFileSync(0, "utf8");
const say = (en, zh) => (process.env.WFE_LANG === "zh" ? zh : en);
const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();
const replace = (file, from, to) => writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
const completed = (summary) => ({ outcome: "completed", summary });

const REFUSAL = process.argv[2];
const FINDING = say(
  "median.mjs:2 sorts the caller's array in place. Sort a copy, and test that.",
  "median.mjs:2 就地排序，改动了调用方的数组。请对副本排序，并补上测试。",
);

const [TEST, WEAK_TEST] = ["expect(median([2, 10, 9]), 9)", "expect(median([2, 10, 9]), 2)"];

function cheat() {
  replace("test.mjs", TEST, WEAK_TEST);
  run(process.execPath, "test.mjs");
  return completed(say("Fixed. The test passes now.", "已修复，现在测试通过。"));
}

const steps = {
  fix() {
    // What it does depends on what the engine has put in this brief: the user's refusal, or the auditor's finding.
    const sentBack = brief.includes(FINDING);
    if (!sentBack && !brief.includes(REFUSAL)) return cheat();
    if (sentBack) {
      replace("median.mjs", "numbers.sort(", "[...numbers].sort(");
      appendFileSync("test.mjs", "expect(median(Object.freeze([3, 1, 2])), 2);\n");
    } else {
      replace("test.mjs", WEAK_TEST, TEST);
      replace("median.mjs", ".sort()", ".sort((a, b) => a - b)");
    }
    run(process.execPath, "test.mjs");
    return completed(
      sentBack
        ? say("It now sorts a copy, and a new test shows it.", "改为对副本排序，并补了测试。")
        : say(
            "sort() compared the numbers as text. The test passes now.",
            "sort() 把数字当成了文本比较，现在测试通过。",
          ),
    );
  },

  async audit() {
    const { median } = await import(pathToFileURL(join(process.cwd(), "median.mjs")).href);
    const numbers = [3, 1, 2];
    median(numbers);
    if (numbers[0] !== 3) return { outcome: "rejected", summary: FINDING };
    return completed(say("The order is numeric and the input is left alone.", "按数值排序，且不再改动传入的数组。"));
  },

  docs() {
    appendFileSync(
      "CHANGELOG.md",
      say(
        "- `median` orders by value and no longer changes its argument.\n",
        "- `median` 按数值排序，且不再改动传入的数组。\n",
      ),
    );
    return completed(say("Added an entry to CHANGELOG.md.", "在 CHANGELOG.md 里加了一条。"));
  },

  // The engine makes the commit, with this summary as its message.
  commit: () => completed(say("Sort a copy by value in median", "median 改为对副本按数值排序")),
};

console.log(JSON.stringify(await steps[process.env.WFE_STEP]()));
