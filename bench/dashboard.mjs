// How long each view of the dashboard takes to open in Chromium, in a home with 10,000 runs. Build first.
// A time runs from the start of the navigation in a new tab to the frame after the view's content is on the page.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { launchChromium } from "../test/web/chromium.mjs";

const RUNS = 10_000;
/** One run in this many waits for an approval. Unfinished runs are parsed at every listing. */
const UNFINISHED_EVERY = 100;
const STEPS = 1000;
const LOG_BYTES = 100_000_000;
const ROUNDS = 5;

const WFE = fileURLToPath(new URL("../dist/wfe.js", import.meta.url));
const root = mkdtempSync(join(tmpdir(), "wfe-bench-"));
const [home, cwd] = [join(root, "home"), join(root, "project")];
const runs = join(home, "workflows/runs");
const env = { PATH: process.env.PATH, HOME: root, WFE_HOME: home, WFE_LANG: "en" };

function run(name, steps, ...inputs) {
  const file = join(home, `workflows/templates/${name}.yaml`);
  mkdirSync(dirname(file), { recursive: true });
  const rows = steps.map((step) => `  - ${JSON.stringify(step)}\n`).join("");
  writeFileSync(file, `name: ${name}\ninputs: [{ name: task }]\nsteps:\n${rows}`);
  const { stdout } = spawnSync(process.execPath, [WFE, "run", name, ...inputs, "--json"], { cwd, env });
  return basename(JSON.parse(stdout).run_path, ".json");
}

function copyRun(name, copy) {
  copyFileSync(join(runs, `${name}.json`), join(runs, `${copy}.json`));
  mkdirSync(join(runs, ".wfe", copy));
  copyFileSync(join(runs, ".wfe", name, "journal.jsonl"), join(runs, ".wfe", copy, "journal.jsonl"));
}

/** Makes the runs, and gives each view's name, address, and an element that shows that it is whole. */
function prepare() {
  mkdirSync(cwd);
  execFileSync("git", ["init", "--quiet"], { cwd, env });
  const many = (count, step) =>
    Array.from({ length: count }, (_, at) => ({ id: `s${at}`, run: ["true"], ...step(at) }));
  const linked = (at) => ({ depends_on: at > 0 ? [`s${at - 1}`] : [] });
  const usual = many(4, (at) => ({ ...linked(at), run: "seq 200" }));
  const finished = run("usual", usual, "task=The login test fails on a slow connection");
  const waiting = run("asking", [...usual, { id: "ask", depends_on: ["s3"], approval: "Ship it?" }]);
  for (let at = 0; at < RUNS; at++) {
    const name = at % UNFINISHED_EVERY === 0 ? waiting : finished;
    copyRun(name, `${name}_${at}`);
  }
  const chain = run("chain", many(STEPS, linked));
  const fan = run(
    "fan",
    many(STEPS, (at) => ({ depends_on: at > 0 ? ["s0"] : [] })),
  );
  const each = run("each", [{ id: "each", for_each: "task", run: ["true"] }], `task=[${[...Array(STEPS).keys()]}]`);
  const log = run("log", [{ id: "talk", run: `yes "a line of a long build log" | head -c ${LOG_BYTES}` }]);
  const edit = run("edit", [{ id: "edit", run: "for n in $(seq 50); do seq 200 > file$n.txt; done" }]);
  const panel = ".panel-body :is(.empty, .text)";
  return [
    ["Runs", "runs", ".run-row"],
    ["Runs, searched", "runs?search=login+9999", ".run-row"],
    ["A run of 4 steps", `runs/${finished}`, panel],
    ["A chain of 1,000 steps", `runs/${chain}`, panel],
    ["A fan-out of 1,000 steps", `runs/${fan}`, panel],
    ["A for_each of 1,000 items", `runs/${each}`, panel],
    ["A log of 100 MB", `runs/${log}?part=log`, ".log pre"],
    ["A diff of 50 files and 10,000 lines", `runs/${edit}?tab=changes`, ".line"],
    ["Templates, two of 1,000 steps among them", "templates", ".tile"],
    ["A template with 9,900 runs", "templates/usual", "tbody tr"],
    ["A template of 1,000 steps", "templates/chain", "tbody tr"],
    ["The form", "new/usual", "textarea"],
  ];
}

async function withDashboard(work) {
  const ui = spawn(process.execPath, [WFE, "ui", "--port", "0"], { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
  try {
    return await work(String((await once(ui.stdout, "data"))[0]).trim());
  } finally {
    ui.kill();
    await once(ui, "close");
  }
}

/** The time until each of the selectors matches, in turn. */
async function open(page, url, ...selectors) {
  await page.goto(url, { waitUntil: "commit" });
  const times = [];
  for (const selector of selectors) {
    await page.waitForFunction((wanted) => document.querySelector(wanted), selector, { timeout: 120_000 });
    times.push(
      await page.evaluate(
        () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
      ),
    );
  }
  await page.close();
  return times;
}

const STILL_READING = ".heading [role=status]";
const LATEST_RUNS = `main:has(${STILL_READING}) .run-row`;
const WHOLE_LIST = `main:not(:has(${STILL_READING})) .run-row`;
const row = (name, ...times) =>
  console.log(`| ${name} | ${times.map((ms) => (ms ? Math.round(ms) : "")).join(" | ")} |`);

const browser = await launchChromium();
try {
  const views = prepare();
  const context = await browser.newContext({ viewport: { width: 1360, height: 900 } });
  const isRead = async (url) => !(await (await fetch(url.replace("/?", "/api/runs?"))).json()).reading;
  console.log(`| View | First after a start, ms | Median of ${ROUNDS} more, ms |\n|---|---|---|`);

  const blank = await context.newPage();
  const [latest, all] = await withDashboard((url) => open(blank, url, LATEST_RUNS, WHOLE_LIST));
  row("Runs never listed before: the latest 50", latest, undefined);
  row("Runs never listed before: all of them", all, undefined);
  for (const [name, hash, selector] of views) {
    const page = await context.newPage();
    await withDashboard(async (url) => {
      const [first] = await open(page, `${url}#/${hash}`, selector);
      while (!(await isRead(url))) await new Promise((done) => setTimeout(done, 100));
      const times = [];
      while (times.length < ROUNDS) times.push(...(await open(await context.newPage(), `${url}#/${hash}`, selector)));
      row(name, first, times.sort((a, b) => a - b)[ROUNDS >> 1]);
    });
  }
  console.log(`\nChromium ${browser.version()}, Node ${process.version}, load average ${loadavg()[0].toFixed(1)}`);
} finally {
  await browser.close();
  rmSync(root, { recursive: true, force: true });
}
