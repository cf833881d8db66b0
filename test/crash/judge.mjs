// Judges one run by the record that its agents kept. The harness adds two kinds of line: "kill agent STEP" or
// "kill WHOM DRIVER", and "shown TOKEN…" for the results that the run file has shown.

const tokenOf = ({ serial, pid }) => `@${serial}.${pid}@`;

function readRecord(text) {
  const [calls, kills, acknowledged, faults] = [[], [], new Set(), []];
  for (const [at, line] of text.split("\n").entries()) {
    const [what, step, serial, pid, task, driver, ...shown] = line.split(" ");
    if (what === "kill") kills.push({ at, whom: step, [step === "agent" ? "step" : "driver"]: serial });
    if (what === "shown") for (const token of line.split(" ")) acknowledged.add(token);
    if (what === "start") {
      calls.push({ at, step, serial, pid, task, driver, role: task.split("/")[0] });
      for (const token of shown) acknowledged.add(token);
    }
    if (what !== "beat" && what !== "end") continue;
    Object.assign(calls.findLast((call) => call.pid === pid) ?? {}, { aliveAt: at }, what === "end" && { ended: true });
    const latest = calls.findLast((call) => call.step === step);
    if (latest.serial !== serial) faults.push(`two attempts alive at once: ${step}, ${serial} and ${latest.serial}`);
  }
  return { calls, kills, acknowledged, faults };
}

/** A task may be done again only if it or its driver was killed, and nobody had been told of its result. */
function* repeats({ calls, kills, acknowledged }) {
  for (const [index, call] of calls.entries()) {
    const earlier = calls.slice(0, index);
    if (call.role !== "verify" && earlier.some(({ serial }) => serial === call.serial))
      yield `a start was not on disk: serial ${call.serial} was given twice`;
    const same = earlier.findLast(({ step, task }) => step === call.step && task === call.task);
    if (!same) continue;
    // By the driver's number, not by the order of the lines: an agent can write its first line after its driver's death.
    const excuses = kills.filter(
      ({ at, step, driver }) => driver === same.driver || (step === call.step && at > same.at && at < call.at),
    );
    if (acknowledged.has(tokenOf(same)) || excuses.length === 0)
      yield `a completed step was repeated: ${call.step} ${call.task}, ${same.serial} and ${call.serial}`;
  }
}

/** A clean-up runs to its end once after each stretch of its work, and never beside that work. `repeats` judges its retries. */
function* missedCleanUps({ calls }, { cleanUps = {} }) {
  for (const [id, { after, times }] of Object.entries(cleanUps)) {
    const own = calls.filter(({ step }) => step === id || after.includes(step));
    const lastOfEach = own.filter(({ step }, at) => step === id && own[at + 1]?.step !== id);
    if (lastOfEach.length !== times || own.at(-1).step !== id)
      yield `the clean-up ${id} followed its work ${lastOfEach.length} times, not ${times}`;
    if (!lastOfEach.every(({ ended }) => ended)) yield `the clean-up ${id} was left half done`;
    for (const { at } of own.filter(({ step }) => step === id))
      if (own.some((work) => work.step !== id && work.at < at && work.aliveAt > at))
        yield `the clean-up ${id} began beside its work`;
  }
}

function* miscounts({ calls, kills, acknowledged }, status, runFile, template) {
  const { loops, approvals = [], states = {}, end = "completed", outputs } = template;
  const work = calls.filter(({ role }) => role !== "verify");
  const agentKills = kills.filter(({ whom }) => whom === "agent");
  for (const [id, { status: state, attempts, result }] of Object.entries(status.steps)) {
    const isParent = status.step_order.some((other) => other.startsWith(`${id}/`) || other.startsWith(`${id}[`));
    const last = work.findLast(({ step }) => step === id);
    if (state !== (states[id] ?? "completed")) yield `${id} is ${state}`;
    if (last && (state === "skipped" || state === "pending")) yield `${id} is ${state}, and yet was called`;
    if (isParent || approvals.includes(id) || states[id]) continue;
    if (!last?.task.endsWith("/completed") || !result?.includes(tokenOf(last)))
      yield `the result of ${id} is not that of its last call`;
    const tries = attempts - (last?.role === "flaky" ? 2 : 1);
    if (tries < 0 || tries > agentKills.filter(({ step }) => step === id).length)
      yield `${id} counts ${attempts} tries`;
  }
  for (const [id, count] of Object.entries(loops))
    if (runFile[`_loop_${id}`] !== count) yield `${id} counts ${runFile[`_loop_${id}`]} loops`;
  // Every report costs 1. A killed agent may have reported already.
  const paid = work.filter(({ role }) => role !== "command" && role !== "list");
  const least = paid.filter((call) => acknowledged.has(tokenOf(call))).length;
  const most = new Set(paid.map(({ step, task }) => `${step} ${task}`)).size + agentKills.length;
  if (!(status.cost_usd >= least && status.cost_usd <= most))
    yield `the cost is ${status.cost_usd}, not between ${least} and ${most}`;
  if (runFile.status !== end) yield `the run file still says ${runFile.status}`;
  if (outputs && status.outputs?.last !== status.steps.build.result)
    yield "the outputs are not those of the last round";
}

/** What went wrong. `end` holds the run's last `status` and its run file; it is left out where the run never ended. */
export function judge(text, template, end) {
  const record = readRecord(text);
  const counts = end
    ? [...miscounts(record, end.status, end.runFile, template), ...missedCleanUps(record, template)]
    : [];
  return [...new Set([...record.faults, ...repeats(record), ...counts])];
}
