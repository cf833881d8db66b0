// One run from its creation to its end, with a list of crashes. A crash is `{ whom, write, delay }`: it happens at that write
// of the process or, with a delay, so many ms after it. `whom` is "driver", "agent", "both" or "power".
// With `only`, just the writes that match it are counted.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { judge } from "./judge.mjs";
import { CrashSandbox, kill } from "./sandbox.mjs";

class CrashScenario {
  /** The crashes that hit something. */
  hits = [];
  /** How many writes the first process made. */
  writes;
  races = 0;

  constructor(box, crashes, random) {
    Object.assign(this, { box, crashes: [...crashes], random });
  }

  /** Kills one agent that is at work, as soon as there is one. */
  async killAgent(child, crash, from) {
    for (; child.exitCode === null && child.signalCode === null; await sleep(5)) {
      const text = this.box.lines().slice(from);
      const starts = [...text.matchAll(/^start ((\S+) \d+ (\d+)) (?!verify)/gm)];
      const [, who, step, pid] = starts.at(-1) ?? [];
      if (!who || text.includes(`end ${who}\n`)) continue;
      this.box.note(`kill agent ${step}`);
      if (kill(Number(pid))) this.hits.push(crash);
      return;
    }
  }

  /** Runs a command until the next crash. Gives undefined if that killed it. */
  async runUntilCrash(args) {
    const { box } = this;
    const from = box.lines().length;
    let crash = this.crashes.shift();
    let [written, due, striking] = [0, crash.write];
    const strike = async () => {
      await sleep(crash.delay);
      if (crash.whom !== "agent") return child.kill("SIGKILL");
      await this.killAgent(child, crash, from);
      // The driver lives on, and meets the next crash.
      crash = this.crashes.shift();
      due = written + crash?.write;
    };
    const isExact = crash.delay === undefined;
    const { child, done } = box.start(args, isExact ? { killAt: crash.write, only: crash.only } : {}, (write) => {
      written = write;
      if (!isExact && write === due) striking = strike();
    });
    const end = await done;
    await striking;
    this.writes ??= end.writes;
    if (end.signal !== "SIGKILL") return end;
    this.hits.push(crash);
    box.note(`kill ${crash.whom} ${box.children.indexOf(child)}`);
    if (box.runFile)
      box.note(
        `shown ${readFileSync(box.runFile, "utf8")
          .match(/@\d+\.\d+@/g)
          ?.join(" ")}`,
      );
    if (crash.whom === "both") {
      const text = box.lines().slice(from);
      for (const [, who, pid] of text.matchAll(/^start (\S+ \d+ (\d+))/gm))
        if (!text.includes(`end ${who}\n`)) kill(Number(pid));
    }
    if (crash.whom === "power") {
      for (const pid of await box.processes()) kill(pid);
      box.dropUnsynced(this.random);
    }
    return undefined;
  }

  /** Two users resume at once, and one of them drives. */
  async contested() {
    const race = { meet: join(this.box.root, `race-${this.races++}`) };
    const ends = await Promise.all([0, 1].map(() => this.box.start(["resume"], race).done));
    const drivers = ends.filter(({ stderr }) => !stderr.includes("is driving"));
    return drivers.find(({ status }) => status !== 0 && status !== 3) ?? drivers[0] ?? ends[0];
  }

  async approveAll() {
    const { box } = this;
    if (this.approved || !box.template.approvals) throw new Error("the run is paused, and no approval is due");
    this.approved = true;
    const race = { meet: join(box.root, "race") };
    const answers = box.template.approvals.map((step) => box.start(["approve", box.runFile, step], race).done);
    for (const { status, stderr } of await Promise.all(answers)) if (status !== 0) throw new Error(stderr);
  }

  /** A `resume` without a name finds the run through the listing of `check`. */
  async toTheEnd() {
    const { box } = this;
    const fails = box.template.end === "failed";
    for (;;) {
      if (judge(box.lines(), box.template).length > 0) return undefined;
      const args = box.runFile ? ["resume"] : ["run", "t"];
      if (!box.runFile && box.lines().includes("start")) throw new Error("the run is lost");
      // The later of two resumes would revive a run that has failed meanwhile.
      const isContested = box.runFile && !fails && this.random() < 0.25;
      const end = await (this.crashes.length > 0
        ? this.runUntilCrash(args)
        : isContested
          ? this.contested()
          : box.start(args).done);
      if (end?.status === 3) await this.approveAll();
      else if (end?.status === (fails ? 1 : 0) || end?.stderr.includes("no unfinished run")) break;
      else if (end) throw new Error(`wfe ${args[0]} ended with ${end.status ?? end.signal}: ${end.stderr}`);
    }
    const before = box.lines().match(/^start/gm)?.length;
    const { status, stdout, stderr } = await box.start([fails ? "cancel" : "resume", box.runFile, "--json"]).done;
    if (status !== 0 || box.lines().match(/^start/gm)?.length !== before)
      throw new Error(`the run is lost: it was unfinished and not listed. ${stderr}`);
    return { status: JSON.parse(stdout), runFile: JSON.parse(readFileSync(box.runFile, "utf8")) };
  }
}

export async function runScenario({ template, crashes, random, without }) {
  const box = new CrashSandbox(template, without);
  const run = new CrashScenario(box, crashes, random);
  const faults = [];
  const end = await run.toTheEnd().catch((error) => void faults.push(error.message));
  const left = await box.processes();
  if (end && left.length > 0) faults.push(`${left.length} processes are left`);
  const record = box.lines();
  for (const pid of left) kill(pid);
  box.remove();
  faults.push(...judge(record, box.template, end));
  return { faults, record, hits: run.hits, writes: run.writes };
}
