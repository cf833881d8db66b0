// One run from its creation to its end, with a list of blows. A blow is `{ whom, write, delay }`: it falls at that write
// of the process or, with a delay, so many ms after it. `whom` is "driver", "agent", "both" or "power".
// With `only`, just the writes that match it are counted.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { judge } from "./judge.mjs";
import { kill, Site } from "./site.mjs";

class Trial {
  /** The blows that hit something. */
  landed = [];
  /** Of the first process. */
  writes;
  races = 0;

  constructor(site, blows, random) {
    Object.assign(this, { site, blows: [...blows], random });
  }

  /** Kills one agent that is at work, as soon as there is one. */
  async killAgent(child, blow, from) {
    for (; child.exitCode === null && child.signalCode === null; await sleep(5)) {
      const text = this.site.lines().slice(from);
      const starts = [...text.matchAll(/^start ((\S+) \d+ (\d+)) (?!verify)/gm)];
      const [, who, step, pid] = starts.at(-1) ?? [];
      if (!who || text.includes(`end ${who}\n`)) continue;
      this.site.note(`kill agent ${step}`);
      if (kill(Number(pid))) this.landed.push(blow);
      return;
    }
  }

  /** Runs a command under the next blow. Gives undefined if that killed it. */
  async struck(args) {
    const { site } = this;
    const from = site.lines().length;
    let blow = this.blows.shift();
    let [written, due, striking] = [0, blow.write];
    const strike = async () => {
      await sleep(blow.delay);
      if (blow.whom !== "agent") return child.kill("SIGKILL");
      await this.killAgent(child, blow, from);
      // The driver lives on, and meets the next blow.
      blow = this.blows.shift();
      due = written + blow?.write;
    };
    const isExact = blow.delay === undefined;
    const { child, done } = site.start(args, isExact ? { killAt: blow.write, only: blow.only } : {}, (write) => {
      written = write;
      if (!isExact && write === due) striking = strike();
    });
    const end = await done;
    await striking;
    this.writes ??= end.writes;
    if (end.signal !== "SIGKILL") return end;
    this.landed.push(blow);
    site.note(`kill ${blow.whom} ${site.children.indexOf(child)}`);
    if (site.runFile)
      site.note(
        `shown ${readFileSync(site.runFile, "utf8")
          .match(/@\d+\.\d+@/g)
          ?.join(" ")}`,
      );
    if (blow.whom === "both") {
      const text = site.lines().slice(from);
      for (const [, who, pid] of text.matchAll(/^start (\S+ \d+ (\d+))/gm))
        if (!text.includes(`end ${who}\n`)) kill(Number(pid));
    }
    if (blow.whom === "power") {
      for (const pid of await site.processes()) kill(pid);
      site.dropUnsynced(this.random);
    }
    return undefined;
  }

  /** Two users resume at once, and one of them drives. */
  async contested() {
    const race = { meet: join(this.site.root, `race-${this.races++}`) };
    const ends = await Promise.all([0, 1].map(() => this.site.start(["resume"], race).done));
    const drivers = ends.filter(({ stderr }) => !stderr.includes("is driving"));
    return drivers.find(({ status }) => status !== 0 && status !== 3) ?? drivers[0] ?? ends[0];
  }

  async approveAll() {
    const { site } = this;
    if (this.approved || !site.template.approvals) throw new Error("the run is paused, and no approval is due");
    this.approved = true;
    const race = { meet: join(site.root, "race") };
    const answers = site.template.approvals.map((step) => site.start(["approve", site.runFile, step], race).done);
    for (const { status, stderr } of await Promise.all(answers)) if (status !== 0) throw new Error(stderr);
  }

  /** A `resume` without a name finds the run through the listing of `check`. */
  async toTheEnd() {
    const { site } = this;
    for (;;) {
      if (judge(site.lines(), site.template).length > 0) return undefined;
      const args = site.runFile ? ["resume"] : ["run", "t"];
      if (!site.runFile && site.lines().includes("start")) throw new Error("the run is lost");
      const isContested = site.runFile && this.random() < 0.25;
      const end = await (this.blows.length > 0
        ? this.struck(args)
        : isContested
          ? this.contested()
          : site.start(args).done);
      if (end?.status === 3) await this.approveAll();
      else if (end?.status === 0 || end?.stderr.includes("no unfinished run")) break;
      else if (end) throw new Error(`wfe ${args[0]} ended with ${end.status ?? end.signal}: ${end.stderr}`);
    }
    const before = site.lines().match(/^start/gm)?.length;
    const { status, stdout, stderr } = await site.start(["resume", site.runFile, "--json"]).done;
    if (status !== 0 || site.lines().match(/^start/gm)?.length !== before)
      throw new Error(`the run is lost: it was unfinished and not listed. ${stderr}`);
    return { status: JSON.parse(stdout), runFile: JSON.parse(readFileSync(site.runFile, "utf8")) };
  }
}

export async function trial({ template, blows, random, without }) {
  const site = new Site(template, without);
  const run = new Trial(site, blows, random);
  const faults = [];
  const end = await run.toTheEnd().catch((error) => void faults.push(error.message));
  const left = await site.processes();
  if (end && left.length > 0) faults.push(`${left.length} processes are left`);
  const record = site.lines();
  for (const pid of left) kill(pid);
  site.remove();
  faults.push(...judge(record, site.template, end));
  return { faults, record, landed: run.landed, writes: run.writes };
}
