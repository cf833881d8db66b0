import { join } from "node:path";

/** Makes `scripted-agent.mjs` the sandbox's provider, and gives the record of its calls. */
export function scriptAgent(box, script = {}, settings = {}) {
  const [scriptFile, callsFile] = [join(box.root, "script.json"), join(box.root, "calls.jsonl")];
  const rewrite = (turns) => box.write(scriptFile, JSON.stringify(turns));
  rewrite(script);
  box.write(callsFile, "");
  const command = [process.execPath, join(__dirname, "scripted-agent.mjs"), scriptFile, callsFile];
  box.settings({ provider: "scripted", providers: { scripted: { command } }, ...settings });
  const all = () =>
    box
      .read(callsFile)
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    rewrite,
    steps: () => all().map((call) => call.step),
    callsOf: (step) => all().filter((call) => call.step === step),
  };
}

/** Runs `wfe` with `--json`, whatever its exit status: what it printed, with `exit` and `stderr`. */
export async function outcomeOf(box, args, options) {
  const { status, stdout, stderr } = await box.wfe([...args, "--json"], options);
  return { ...(stdout && JSON.parse(stdout)), exit: status, stderr };
}

/** Each step's status. */
export const statuses = ({ steps }) => Object.fromEntries(Object.entries(steps).map(([id, step]) => [id, step.status]));
