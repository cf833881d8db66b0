// Runs with many or large results. Time and memory are the benchmark's to show; these count files and bytes.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { printableJsonPieces } from "../../src/messages/escape-and-quote.ts";
import { ROOT, sandbox, WFE } from "../support/sandbox.ts";

const { follow, run } = createRequire(__filename)(ROOT);

const ITEMS = 120;
const SECRET = "s3cr3t-0123456789-abcdef";
const FILLER = "0123456789".repeat(1000);
const items = (count) => JSON.stringify(Array.from({ length: count }, (_, at) => at));

const folderOf = (box, path) => join(box.home, "workflows/runs/.wfe", basename(path, ".json"));

/** Calls `wfe`, and also gives how often it read a result's file and how many bytes of the journal. */
async function counted(box, args, options) {
  const counts = join(box.root, "counts.json");
  const preload = box.write(
    join(box.root, "count.cjs"),
    `const fs = require("node:fs");
     const { readFileSync, openSync, readSync } = fs;
     const [counts, names] = [{ results: 0, journal: 0 }, {}];
     fs.readFileSync = (file, ...rest) => {
       if (/result-/.test(String(file))) counts.results += 1;
       return readFileSync(file, ...rest);
     };
     fs.openSync = (file, ...rest) => {
       const descriptor = openSync(file, ...rest);
       names[descriptor] = String(file);
       return descriptor;
     };
     fs.readSync = (descriptor, ...rest) => {
       const bytes = readSync(descriptor, ...rest);
       if (names[descriptor]?.endsWith("journal.jsonl")) counts.journal += bytes;
       return bytes;
     };
     process.on("exit", () => fs.writeFileSync(${JSON.stringify(counts)}, JSON.stringify(counts)));`,
  );
  const outcome = await box.wfe(args, { ...options, env: { NODE_OPTIONS: `-r ${preload}` } });
  return { ...outcome, ...JSON.parse(readFileSync(counts, "utf8")) };
}

test("a for_each behind one of 10 KB results reads and stores each once, and short commands read few of them", async () => {
  const box = sandbox({ DEPLOY_TOKEN: SECRET });
  box.write("filler", FILLER);
  box.settings({
    provider: "script",
    providers: { script: { command: ["sh", "-c", `cat >/dev/null; echo '{"outcome":"completed","summary":"Read"}'`] } },
  });
  box.template(
    "twice",
    `
    steps:
      - id: make
        for_each: ${items(ITEMS)}
        env: { ITEM: "{{ item }}" }
        output_schema: { type: object }
        run: printf '{"item":%s,"token":"%s","filler":"%s"}' "$ITEM" "$DEPLOY_TOKEN" "$(cut -c -5000 filler)"
      - id: read
        depends_on: make
        for_each: ${items(ITEMS)}
        prompt_template: "Yours: {{ steps.make.results[index] | truncate: 14, '' }}"
      - id: last
        depends_on: make
        env: { TOKEN: "{{ steps.make.data.last.token }}", ITEMS: "{{ steps.make.data | map: 'item' | json }}" }
        run: printf '%s %s' "$TOKEN" "$ITEMS" > last
      - { id: gate, depends_on: [read, last], approval: "Sum up?" }
      - { id: sum, depends_on: [make, gate], prompt_template: Sum up }
    `,
  );
  const driven = await counted(box, ["run", "twice"]);
  expect(driven.status, driven.stderr).toBe(3);
  // A text and its data are two files. Reading every result for every item would be some 20,000 reads.
  expect(driven.results).toBeGreaterThan(ITEMS);
  expect(driven.results).toBeLessThan(20 * ITEMS);
  expect(box.read("last")).toBe(`${SECRET} ${items(ITEMS)}`);

  const [{ path }] = await box.json(["check"]);
  const folder = folderOf(box, path);
  const named = (pattern) => readdirSync(folder).filter((name) => pattern.test(name));
  const briefs = named(/brief\.md$/)
    .map((name) => readFileSync(join(folder, name), "utf8"))
    .filter((brief) => brief.includes("Yours"));
  const given = briefs.map((brief) => Number(/Yours: \{"item":(\d+),/.exec(brief)[1]));
  expect(JSON.stringify(given.sort((a, b) => a - b))).toBe(items(ITEMS));

  // The briefs share one file of what they leave out, and it leads to every result.
  expect(named(/^whole-/)).toHaveLength(1);
  const leftOut = readFileSync(join(folder, named(/^whole-/)[0]), "utf8");
  const reachable = [leftOut, ...leftOut.match(/(?<=^Text: ).+/gm).map((file) => readFileSync(file, "utf8"))].join("");
  expect(new Set(reachable.match(/"item":\d+,/g)).size).toBe(ITEMS);

  // With their data and sealed copies, the results are over 2.4 MB.
  expect(statSync(path).size).toBeLessThan(1_200_000);
  const { steps } = await box.json(["status", path]);
  const last = { item: ITEMS - 1, token: "***", filler: FILLER.slice(0, 5000) };
  expect(steps[`make[${ITEMS - 1}]`]).toMatchObject({ result: JSON.stringify(last), data: last });

  const input = JSON.stringify({
    hook_event_name: "SessionStart",
    source: "startup",
    session_id: "s",
    cwd: box.project,
  });
  const hook = await counted(box, ["hook"], { input });
  expect(hook.stdout).toContain("Unfinished workflow: twice");
  expect(hook.results).toBe(0);
  expect(hook.journal).toBeLessThan(1000);

  expect((await box.wfe(["approve", path, "gate"])).status).toBe(0);
  const next = await counted(box, ["next", path]);
  expect(JSON.parse(next.stdout)).toMatchObject([{ id: "sum" }]);
  expect(next.results).toBeLessThanOrEqual(2 * 64);
});

test("once a run holds 500,000 characters of results, later ones go to files, but not an error that stops it", async () => {
  const box = sandbox();
  box.write("filler", FILLER);
  box.template(
    "many",
    `
    steps:
      - { id: make, for_each: ${items(60)}, max_parallel: 1, run: cat filler }
      - { id: stop, depends_on: make, run: "cut -c -900 filler; exit 1", on_failure: pause }
    `,
  );
  await box.wfe(["run", "many"]);
  const [{ path }] = await box.json(["check"]);
  const { steps } = JSON.parse(readFileSync(path, "utf8"));
  const lengths = Array.from({ length: 60 }, (_, at) => steps[`make[${at}]`].result.length);
  expect(lengths).toEqual([...Array(50).fill(10_000), ...Array(10).fill(100)]);
  expect(steps.stop.result).toContain(FILLER.slice(0, 900));
  expect((await box.json(["status", path])).steps["make[59]"].result).toBe(FILLER);
  const texts = [];
  for await (const { type, step, text } of follow(path, { home: box.home }))
    if (type === "completed" && step !== "make") texts.push(text);
  expect(texts).toEqual(Array(60).fill(FILLER));
});

test("in such a run, a loop's next round and the answer of update still get whole results", async () => {
  const box = sandbox();
  const [long, error] = [FILLER.slice(0, 900), FILLER.slice(1, 800)];
  box.write("filler", FILLER);
  box.write("error", error);
  box.template("body", "steps: [{ id: say, prompt_template: Say }, { id: more, run: echo more }]");
  box.template(
    "many",
    `
    steps:
      - { id: make, for_each: ${items(52)}, run: cat filler }
      - { id: prove, depends_on: make, prompt_template: Prove, verify: cat error; exit 1, on_failure: skip }
      - { id: loop, depends_on: make, workflow: body, until: round == 2 }
      - { id: sum, depends_on: loop, prompt_template: Sum up }
    `,
  );
  const { run_path: path } = await box.json(["create", "many"]);
  const inLoop = async () => (await box.json(["next", path])).find(({ id }) => id.startsWith("loop"));
  const { id } = await inLoop();
  expect((await box.json(["update", path, "prove", "completed", "Proved"])).error).toContain(error);
  await box.json(["update", path, id, "completed", long]);
  expect((await inLoop()).prompt).toContain(long);
});

test("status prints results whose JSON is longer than a string may be", async () => {
  const box = sandbox();
  box.template("escapes", `steps: [{ id: say, for_each: ${items(6)}, prompt_template: Say }]`);
  const { run_path: path } = await box.json(["create", "escapes"]);
  await box.json(["next", path]);
  const [count, input] = [6, "\u0001".repeat(7_600_000)];
  for (let at = 0; at < count; at++) await box.json(["update", path, `say[${at}]`, "completed", "-"], { input });
  const script = `{ "$0" "$1" status "$2" || echo failed >&2; } | wc -c`;
  const bytes = execFileSync("sh", ["-c", script, process.execPath, WFE, path], { env: box.env, encoding: "utf8" });
  // Each character is escaped to six, once in its instance and once in the joined result.
  expect(Math.floor(Number(bytes) / 10_000)).toBe((2 * count * input.length * 6) / 10_000);
});

test("JSON in pieces is the JSON of the whole", () => {
  const long = [
    "😀".repeat(70_000),
    `x${"😀".repeat(70_000)}`,
    "\0".repeat(2000),
    "\0".repeat(1999),
    '"\n'.repeat(3000),
  ];
  const value = { long, none: undefined, at: new Date(0), nested: [{ text: `${"\0".repeat(4000)}\ud800` }] };
  expect([...printableJsonPieces(value)].join("")).toBe(`${JSON.stringify(value, null, 2)}\n`);
  expect([...printableJsonPieces(["\u009b".repeat(3000), "\u009b"])].join("")).not.toContain("\u009b");
});

test("an edit in the half of the run file that is for other programs is noticed, and a new layout is no edit", async () => {
  const box = sandbox();
  box.template("one", "steps: [{ id: say, prompt_template: Say }]");
  const { run_path: path } = await box.json(["create", "one"]);
  const text = readFileSync(path, "utf8");
  writeFileSync(path, JSON.stringify(JSON.parse(text), null, "\t").replaceAll("\n", "\r\n"));
  expect((await box.wfe(["status", path])).stderr).toBe("");
  writeFileSync(path, text.replace('"status": "pending"', '"status": "skipped"'));
  expect((await box.wfe(["status", path])).stderr).toContain("was edited");
});

test("the terminal does not count a step that was skipped after failing as done", async () => {
  const box = sandbox();
  box.template(
    "some",
    `steps: [{ id: try, for_each: [0, 1, 2], run: [test, "{{ item }}", -gt, "0"], on_failure: skip }]`,
  );
  await box.wfe(["run", "some"]);
  for (const command of [["runs"], ["show", "some"]]) expect((await box.wfe(command)).stdout).toContain("2/3");
});

test("a session rewrites the file of a large run only now and then, and always when no step is at work", async () => {
  const box = sandbox();
  box.template("wide", `steps: [{ id: say, for_each: ${items(400)}, max_parallel: 1, prompt_template: Say }]`);
  let answer = await box.json(["session", "start", "wide"]);
  const saved = () => Object.values(JSON.parse(readFileSync(answer.run_path, "utf8")).steps);
  const counts = [];
  for (let at = 0; at < 6; at++) {
    answer = await box.json(["session", "report", answer.dispatch[0].ticket, "completed", "Said"]);
    counts.push(saved().filter(({ status }) => status === "completed").length);
  }
  expect(answer.progress.completed).toBe(6);
  expect(new Set(counts).size).toBeLessThanOrEqual(3);
  expect(counts.at(-1)).toBeGreaterThanOrEqual(4);
  await box.json(["session", "report", answer.dispatch[0].ticket, "rejected", "No"]);
  expect(saved()[7]).toMatchObject({ status: "failed", result: "No" });
});

test("a for_each's list leaves an expression as a plain list, whose secrets are known before it is stored", async () => {
  const box = sandbox({ GATEWAY: SECRET });
  const command = ["sh", "-c", `echo '{"outcome":"completed","summary":"'$AUTH_TOKEN'"}'`];
  box.settings({ provider: "script", providers: { script: { command, env: { AUTH_TOKEN: "$GATEWAY" } } } });
  box.template(
    "secret",
    `
    steps:
      - { id: say, for_each: [1], prompt_template: Say }
      - { id: gate, depends_on: say, approval: Go? }
      - { id: again, depends_on: gate, for_each: steps.say.results, run: [sh, -c, 'printf %s "$0" > got', "{{ item }}"] }
    `,
  );
  await box.wfe(["run", "secret"]);
  await box.wfe(["approve", "secret", "gate"]);
  const { run_path: path } = await box.json(["resume", "secret", "--json"]);
  expect(box.read("got")).toBe(SECRET);
  expect(box.read(path) + box.read(join(folderOf(box, path), "journal.jsonl"))).not.toContain(SECRET);

  box.template("list", '{ outputs: { all: "{{ steps.a.results }}" }, steps: [{ id: a, for_each: [1], run: echo x }] }');
  const { outputs } = await run("list", { home: box.home, cwd: box.project });
  expect(structuredClone(outputs)).toEqual({ all: ["x"] });
});
