import { join } from "node:path";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { asciiGraphRows } from "../../src/authoring/graph-layout.ts";
import { dice } from "../core/random-workflow.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

async function drawn(steps, ...flags) {
  const box = sandbox();
  box.template("t", JSON.stringify({ steps }));
  const { status, stdout, stderr } = await box.wfe(["graph", "t", ...flags]);
  expect(status, stderr).toBe(0);
  return stdout;
}

test("a drawing shows branches, a nested workflow, its goto and the conditions", async () => {
  const { stdout } = await sandbox().wfe(["graph", join(ROOT, "examples/triage.yaml")]);

  expect(stdout).toMatchInlineSnapshot(`
    "triage  Classify a report → fix it, answer it or ask for more → draft the reply

    ●       classify           agent kaze          2 tries, then pause
    ├─╮
    ◎ │     repair             workflow fix-chain  when steps.classify.data.kind == "bug"
    │ │ ┊ ● repair/fix ◄────╮  agent tetsu         protects {{ protect }} · 3 tries, then pause
    │ │ ┊ │                 │
    │ │ ┊ ● repair/audit ───┤  agent shin          2 tries, ↩ fix ×2, then pause
    │ │ ┊ │                 │
    │ │ ┊ ● repair/docs     │  agent fumio         writes *.md *.mdx *.markdown +20 · 2 tries, then pause
    │ │ ┊ │                 │
    │ │ ┊ ● repair/commit ──╯  agent tetsu         writes nothing · 2 tries, ↩ fix ×2, then pause
    │ ●     answer             agent mirin         when steps.classify.data.kind == "question"
    ├─╯
    ●       reply              agent fumio
    "
  `);
});

test("arrows line up beside Chinese ids", async () => {
  const text = await drawn([
    { id: "撰写初稿", prompt_template: "写" },
    { id: "lint", depends_on: "撰写初稿", run: "true", on_failure: { goto: "撰写初稿" } },
    { id: "审", depends_on: "lint", approval: "可以吗", on_failure: { goto: "撰写初稿" } },
  ]);

  const columns = [...text.matchAll(/^.*[╮┤╯]/gm)].map(([start]) => stringWidth(start));
  expect(columns).toEqual([14, 14, 14]);
  expect(text).toContain("审批");
});

test("a thousand parallel steps take a line each, and a tangle becomes a list", async () => {
  const ids = Array.from({ length: 1000 }, (_, at) => `s${at}`);
  const step = (id, depends_on) => ({ id, depends_on, run: "true" });

  const fan = await drawn([step("start", []), ...ids.map((id) => step(id, "start")), step("join", ids)]);
  const tangle = await drawn(ids.slice(0, 60).map((id, at) => step(id, ids.slice(Math.max(0, at - 20), at))));

  expect(fan.match(/^[├╰]─■─[╮┤] s\d+ +command$/gm)).toHaveLength(1000);
  expect(fan.split("\n").length).toBeLessThan(1010);
  expect(tangle).toMatch(/^■ s2 +command +after s0, s1$/m);
});

const ARMS = { "│": "ud", "─": "lr", "╭": "dr", "╮": "dl", "╰": "ur", "╯": "ul", "├": "udr", "┤": "udl" };
Object.assign(ARMS, { "┬": "dlr", "┴": "ulr", "┼": "udlr" });

/** The steps that an eye reaches from one, following its lines down and sideways. */
function reached(rows, start) {
  const at = (y, x) => rows[y]?.edges[x] ?? " ";
  const found = new Set();
  const seen = new Set();
  function follow(y, x, from) {
    if (seen.has(`${y} ${x} ${from}`)) return;
    seen.add(`${y} ${x} ${from}`);
    const cell = at(y, x);
    if (cell === "●" && y !== start) return from !== "r" && found.add(rows[y].step.id);
    // A horizontal line passes behind a vertical one.
    const arms = cell === "●" ? "dr" : cell === "│" && from !== "u" ? "lr" : (ARMS[cell] ?? "");
    if (cell !== "●" && !arms.includes(from)) return;
    if (arms.includes("d") && (cell !== "●" || at(y + 1, x) !== "●")) follow(y + 1, x, "u");
    if (arms.includes("r") && from !== "r" && at(y, x + 1) !== " ") follow(y, x + 1, "l");
    if (arms.includes("l") && from !== "l" && at(y, x - 1) !== " ") follow(y, x - 1, "r");
  }
  follow(start, rows[start].edges.indexOf("●"), "");
  return [...found].sort();
}

test("on random graphs, the lines lead from each step to just those that depend on it", () => {
  let graphs = 0;
  for (let seed = 1; seed <= 500; seed++) {
    const random = dice(seed);
    const steps = [];
    for (let count = 2 + random.below(11); steps.length < count; ) {
      const hub = (at) => seed % 2 === 0 && (at === 0 || steps.length === count - 1);
      const dependsOn = steps.filter((_, at) => random.chance(hub(at) ? 0.8 : 0.15)).map(({ id }) => id);
      steps.push({ id: `s${steps.length}`, kind: "agent", dependsOn });
    }
    const rows = asciiGraphRows(steps) ?? [];
    graphs += rows.length > 0 ? 1 : 0;
    for (const [at, { step }] of rows.entries()) {
      if (!step) continue;
      const dependents = steps.filter(({ dependsOn }) => dependsOn.includes(step.id)).map(({ id }) => id);
      const picture = rows.map((row) => `${row.edges} ${row.step?.id ?? ""}`).join("\n");
      expect(reached(rows, at), `seed ${seed}, ${step.id}\n${picture}\n`).toEqual(dependents.sort());
    }
  }
  expect(graphs).toBeGreaterThan(450);
});

const ODD_STEPS = [
  { id: "end", run: "true" },
  { id: 'a"<b>`#;', depends_on: "end", when: 'today != "%%"', approval: "?", on_failure: { goto: "end" } },
];

test("no id or condition can be taken for Mermaid's own syntax", async () => {
  expect(await drawn(ODD_STEPS, "--mermaid")).toMatchInlineSnapshot(`
    "flowchart TD
      s1["end<br/>command"]
      s2{{"a#34;#60;b#62;#96;#35;#59;<br/>approval<br/>when today != #34;#37;#37;#34;"}}
      s1 --> s2
      s2 -. "↩ ×2" .-> s1
    "
  `);
});

test("--json gives each step with its dependencies and its goto", async () => {
  const { steps } = await sandbox().json(["graph", join(ROOT, "examples/triage.yaml"), "--json"]);

  expect(steps.find(({ id }) => id === "repair/audit")).toEqual({
    id: "repair/audit",
    kind: "agent",
    parent: "repair",
    depends_on: ["repair/fix"],
    max_attempts: 2,
    goto: "repair/fix",
    max_loops: 2,
    on_failure: "pause",
  });
});
