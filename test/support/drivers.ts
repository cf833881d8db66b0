import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { outcomeOf } from "./agent.ts";

/** Plays the agent that drives a run: it launches the scripted agent for each dispatch, and passes its report on. */
async function followSession(box, args) {
  const due = [];
  let view = await box.json(["session", ...args]);
  for (;;) {
    due.push(...view.dispatch);
    const dispatch = due.shift();
    if (!dispatch) return box.json(["status", view.run_path]);
    const agent = [join(__dirname, "scripted-agent.mjs"), join(box.root, "script.json"), join(box.root, "calls.jsonl")];
    const options = {
      cwd: box.project,
      env: { ...box.env, WFE_STEP: dispatch.id },
      input: box.read(dispatch.brief_path),
    };
    const { outcome, summary, data } = JSON.parse(execFileSync(process.execPath, agent, options).toString());
    const flags = data === undefined ? [] : ["--data", JSON.stringify(data)];
    view = await box.json(["session", "report", dispatch.ticket, outcome, "-", ...flags], { input: summary });
  }
}

/** The same two calls for each driver. Both give what `status` prints once the run has stopped. */
export const DRIVERS = [
  {
    name: "unattended",
    start: (box, ...args) => outcomeOf(box, ["run", ...args]),
    resume: (box, run) => outcomeOf(box, ["resume", run]),
  },
  {
    name: "in a session",
    start: (box, ...args) => followSession(box, ["start", ...args]),
    resume: (box, run) => followSession(box, ["resume", run]),
  },
];
