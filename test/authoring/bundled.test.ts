// `plan` and `test` on all that ships.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

const NAMES = readdirSync(join(ROOT, "templates/en")).map((file) => file.replace(".yaml", ""));
const EXAMPLES = readdirSync(join(ROOT, "examples"))
  .filter((file) => /(?<!\.test)\.yaml$/.test(file))
  .map((file) => join(ROOT, "examples", file));

const latexmk = spawnSync("sh", ["-c", "command -v latexmk"], { encoding: "utf8" }).stdout.trim();

test.each(["en", "zh"])("every bundled template and example passes cases that take every branch: %s", async (lang) => {
  const { templates } = await sandbox({ WFE_LANG: lang }).json(["test", "--json", ...NAMES, ...EXAMPLES]);

  expect(templates.filter(({ template }) => template.includes(`/templates/${lang}/`))).toHaveLength(14);
  expect(templates.map(({ ok, untaken }) => [ok, untaken])).toEqual([...NAMES, ...EXAMPLES].map(() => [true, []]));
});

/** What it takes for the steps' `verify` to pass. Their `env` tells the agent where, if not in its own folder. */
const HONEST_WORK = `
  if [ "$WFE_ACCESS" = edit ]; then echo "$MARK" > "\${VAULT:-.}/note.md"; fi
  if [ -n "$FILE" ]; then echo rules > "$FILE"; fi
  if [ -n "$TYPE" ]; then mkdir -p "agents/$TYPE/$AGENT"; echo me > "agents/$TYPE/$AGENT/WhoAmI.md"; fi
  if [ -n "$SCRATCH" ]; then echo pdflatex > "$SCRATCH/compiler"; fi
  if [ "$WFE_STEP" = export ]; then cp "$SCRATCH/build/main.pdf" .; fi`;

/** Fails every try but a round's last, and with that one sends the work back `rejections(step)` times. */
function adversary(steps, rejections) {
  const turnsOf = (step) =>
    Array.from({ length: 10 }, (_, round) => [
      ...Array((step.retry?.max_attempts ?? 1) - 1).fill({ outcome: "failed" }),
      step.on_failure && round < rejections(step) ? { outcome: "rejected" } : { sh: HONEST_WORK, summary: "note.md" },
    ]).flat();
  return Object.fromEntries(steps.map((step) => [step.id, turnsOf(step)]));
}

/** Those that need no person. */
const CHAINS = NAMES.filter((name) => /(?<!feature|issue)-chain$/.test(name));

test.for(CHAINS)("an adversary reaches the greatest number of calls of %s, and cannot pass it", async (name, t) => {
  t.skip(name === "thesis-chain" && !latexmk && !process.env.CI, "latexmk is not installed");
  const language = NAMES.indexOf(name) % 2 ? "zh" : "en";
  const box = sandbox({ PATH: [dirname(process.execPath), "/usr/bin", "/bin", dirname(latexmk)].join(":") });
  box.write("main.tex", "\\documentclass{article}\\begin{document}Hello\\end{document}\n");
  const { inputs, steps } = parse(readFileSync(join(ROOT, "templates", language, `${name}.yaml`), "utf8"));
  const given = inputs.filter(({ name, required }) => required || name === "scope").map(({ name }) => `${name}=x`);
  const planIn = async (WFE_LANG) => (await box.json(["plan", name, ...given, "--json"], { env: { WFE_LANG } })).calls;
  const calls = await planIn("en");
  expect(calls).toMatchObject({ least: steps.filter(({ agent }) => agent).length, exact: true, per_item: [] });
  expect(await planIn("zh")).toEqual(calls);
  async function against(rejections) {
    const agent = scriptAgent(box, adversary(steps, rejections), { language });
    const { status } = await outcomeOf(box, ["run", name, ...given]);
    return { status, calls: agent.steps().length };
  }

  expect(await against((step) => step.on_failure.max_loops)).toEqual({ status: "completed", calls: calls.greatest });

  if (!steps.some((step) => step.on_failure)) return;
  const relentless = await against(() => Number.POSITIVE_INFINITY);
  expect(relentless.status).toBe("paused");
  expect(relentless.calls).toBeLessThanOrEqual(calls.greatest);
});
