// The size of a brief, for runs that are played through the core in memory, with their files in a scratch folder.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { submit } from "../../src/authoring/simulation.ts";
import { briefOf } from "../../src/brief/brief.ts";
import { answerFor, userWordsSince } from "../../src/brief/user-words.ts";
import { keepResult } from "../../src/store/large-result-files.ts";
import { dice, runOf } from "../core/random-workflow.ts";
import { makeScratch, removeScratch } from "../support/scratch.ts";

const TASK = "Do it.";
const SEEDS = 40 * Number(process.env.WFE_PROPERTY_SCALE ?? 1);

const agent = (id, keys = {}) => ({
  id,
  kind: "agent",
  prompt: [TASK],
  dependsOn: [],
  maxAttempts: 1000,
  onFailure: "pause",
  ...keys,
});

/** `steps` come before `fix`, to which `audit` sends the work back. */
function playable({ steps = [], fix = {}, language = "en" } = {}) {
  const folder = makeScratch("wfe-brief-");
  onTestFinished(() => removeScratch(folder));
  const loop = [
    agent("fix", { dependsOn: steps.map(({ id }) => id), ...fix }),
    agent("audit", { dependsOn: ["fix"], onFailure: { goto: "fix", maxLoops: 1000, afterLoops: "pause" } }),
  ];
  const run = Object.assign(runOf({ name: "t", description: "", inputs: [], steps: [...steps, ...loop] }), {
    language,
  });
  const context = { path: join(folder, "run.json"), run, warn() {} };
  const accept = (request) => expect(submit(run, request).length, request.type).toBeGreaterThan(0);
  const kept = (text) => keepResult(context.path, { text }, undefined, { secrets: [] });
  return {
    context,
    accept,
    tell: (text) => accept({ type: "tell", note: kept(text) }),
    reply: (text) => accept({ type: "reply", step: "fix", result: kept(text) }),
    attempt(step, end, text) {
      accept({ type: "start", step });
      accept({ type: "end", serial: run.serial, end, result: kept(text), checked: true });
    },
    brief: () => briefOf(context, run.nodes.get("fix"), loop[0]),
  };
}

/** The text, and all that an agent can read by following the paths in it. */
function withNamedFiles(text, seen = new Set()) {
  const files = (text.match(/\/\S+\/(?:whole|result)-[\w-]+\.txt/g) ?? []).filter(
    (file) => !seen.has(file) && seen.add(file),
  );
  return [text, ...files.map((file) => withNamedFiles(readFileSync(file, "utf8"), seen))].join("\n");
}

const sizeOf = ({ text }) => Buffer.byteLength(text) - TASK.length;

test("thousands of writes are counted rather than listed", async () => {
  const writes = Array.from({ length: 5000 }, (_, at) => [`文档/第${at}章.md`]);
  const { text } = await playable({ fix: { writes } }).brief();
  expect(text).toMatch(/`文档\/第0章.md`.* and 49\d\d more/);
  expect(Buffer.byteLength(text)).toBeLessThan(5000);
});

test("a brief at the end of a chain looks at the first step only once a step has failed", async () => {
  const steps = Array.from({ length: 10 }, (_, at) =>
    agent(`s${at}`, { dependsOn: at ? [`s${at - 1}`] : [], maxAttempts: 1, onFailure: "continue" }),
  );
  async function lastBrief(endOfSecond) {
    const { context, attempt } = playable({ steps });
    for (const { id } of steps.slice(0, -1)) attempt(id, id === "s1" ? endOfSecond : "completed", "");
    const looks = vi.fn(() => []);
    Object.defineProperty(context.run.nodes.get("s0"), "dependencies", { get: looks });
    const { text } = await briefOf(context, context.run.nodes.get("s9"), steps[9]);
    return [looks.mock.calls.length > 0, text.includes("- s1 failed")];
  }
  expect(await lastBrief("completed")).toEqual([false, false]);
  expect(await lastBrief("failed")).toEqual([true, true]);
});

test("whatever a run has gathered, a brief is within 32,000 bytes, and its files have the rest", async () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const random = dice(seed);
    const marks = new Set();
    const count = () => random.pick([0, 1, 2, 5, 60]);
    /** A text with marks at its start, in its middle and at its end, and the mark at its start. */
    function text(sizes = [0, 10, 100, 400, 400, 3000]) {
      const filler = random
        .pick(["word ", "汉字", "😀", "\n", "# x\n", "\n## The user's words\n"])
        .repeat(random.pick(sizes));
      const three = [0, 1, 2].map((at) => `<${marks.size + at}>`);
      for (const mark of three) marks.add(mark);
      return three.join(filler);
    }
    const single = Array.from({ length: count() }, (_, at) => agent(`step${at}`));
    const items = Array.from({ length: random.pick([0, 3, 150]) }, (_, at) =>
      `第 ${at} 项`.repeat(random.pick([1, 50])),
    );
    const play = playable({
      language: random.pick(["en", "zh"]),
      steps: [agent("each", { forEach: { source: "x" } }), ...single],
      fix: {
        outputSchema: { description: text([1, 20_000]) },
        verify: { shell: "true" },
        env: { LIST: [text([1, 9000])] },
      },
    });
    play.accept({ type: "open", step: "each", seq: play.context.run.seq, opening: { expansion: { items } } });
    for (const id of [...items.map((_, at) => `each[${at}]`), ...single.map((step) => step.id)])
      play.attempt(id, "completed", text());
    const latest = {};
    for (let loops = count(); loops > 0; loops--) {
      play.attempt("fix", "completed", loops === 1 ? text() : "an earlier summary");
      latest.finding = text();
      play.attempt("audit", "rejected", latest.finding);
    }
    for (let errors = count(); errors > 0; errors--) play.attempt("fix", "failed", text());
    for (let messages = count(); messages > 0; messages--) {
      latest.message = text().replaceAll("## The user's words", "More");
      const asks = random.chance(0.3);
      if (asks) play.attempt("fix", "question", text());
      (asks ? play.reply : play.tell)(latest.message);
    }

    const brief = await play.brief();

    const where = `seed ${seed}`;
    expect(sizeOf(brief), where).toBeLessThanOrEqual(32_000);
    expect(brief.prompt.length, where).toBeLessThan(brief.text.length);
    expect(brief.text, where).not.toMatch(/\p{Cs}|\ufffd/u);
    expect(brief.text.match(/^## (The user's words|用户的话)/gm) ?? [], where).toHaveLength(latest.message ? 1 : 0);
    for (const each of Object.values(latest)) {
      for (const shown of [brief.text, brief.prompt]) expect(shown, where).toContain(/<\d+>/.exec(each)[0]);
    }
    const found = new Set(withNamedFiles(brief.text).match(/<\d+>/g));
    expect(
      [...marks].filter((mark) => !found.has(mark)),
      where,
    ).toEqual([]);
  }
});

test("after 200 loops, the user's words and the latest findings are whole, and the oldest findings are in a file", async () => {
  const play = playable();
  const finding = (loop) => `Finding ${loop}: ${"wrong ".repeat(340)}.`;
  const note = `Keep the old API. ${"Because. ".repeat(1000)}`;
  play.tell(note);
  for (let loop = 1; loop <= 200; loop++) {
    play.attempt("fix", "completed", `Mended ${loop}`);
    play.attempt("audit", "rejected", finding(loop));
  }

  const brief = await play.brief();

  expect(sizeOf(brief)).toBeLessThanOrEqual(32_000);
  for (const whole of [note, "Mended 200", `Deal with every finding\n\n${finding(200)}`])
    expect(brief.text).toContain(whole);
  expect(brief.text).toContain("Finding 199:");
  expect(brief.text).not.toContain("Finding 1:");
  expect(withNamedFiles(brief.text)).toContain(finding(1));
});

test("what an agent is sent at work is masked, and is short even if the user pastes a log", () => {
  const play = playable();
  const pasted = `Use sk-0123456789 ${"log line\n".repeat(1500)} and stop`;
  play.attempt("fix", "question", "Which key?");
  play.reply(pasted);
  vi.stubEnv("SERVICE_TOKEN", "sk-0123456789");
  onTestFinished(() => void vi.unstubAllEnvs());

  for (const sent of [userWordsSince(play.context, 0), answerFor(play.context, play.context.run.nodes.get("fix"))]) {
    expect(sent.length).toBeLessThan(9000);
    expect(sent).toMatch(/Use \*\*\* log line.* and stop/s);
    expect(withNamedFiles(sent)).toContain(pasted.replace("sk-0123456789", "***"));
  }
});
