import { request } from "node:http";
import { basename, join } from "node:path";
import { sandbox, until } from "../support/sandbox.ts";

export const REWORK = `
  name: rework
  description: Fix, audit, approve
  inputs:
    - { name: task, required: true, description: What to fix }
    - { name: depth, default: quick, choices: [quick, full] }
    - { name: note, default: "notes/{{ task }}.md" }
  steps:
    - { id: fix, agent: tetsu, type: 蚁工, prompt_template: "Fix: {{ task }} {{ depth }} {{ note }}" }
    - { id: audit, agent: shin, type: Auditor, depends_on: [fix], prompt_template: Audit, on_failure: { goto: fix } }
    - { id: ship, depends_on: [audit], approval: "Ship {{ task }}?", on_failure: { goto: fix } }
    - { id: tag, depends_on: [ship], run: echo tagged }
`;

/** `fix` commits its change, and `note` leaves its own uncommitted. */
export const TWO_EDITS = `
  steps:
    - { id: fix, run: "echo count >> cart.js; git commit -qm 'Count the items' cart.js" }
    - { id: note, depends_on: fix, run: "echo counted > notes.md" }
    - { id: say, depends_on: note, run: echo done }
`;

/** A sandbox with a scripted agent, in which `wfe ui` can be started. */
export function site(env = {}, settings = {}) {
  const box = sandbox(env);
  const command = [process.execPath, join(__dirname, "agent.mjs")];
  box.settings({ provider: "scripted", providers: { scripted: { command } }, ...settings });

  return {
    ...box,
    /** Runs a template until it ends or pauses, and gives the run's name. */
    async run(...args) {
      return basename(JSON.parse((await box.wfe(["run", ...args, "--json"])).stdout).run_path, ".json");
    },
    async serve(port = 0, options = {}) {
      const ui = box.start(["ui", "--port", String(port)], options);
      const url = new URL(await until(() => /^http.*\n/.exec(ui.output.stdout)?.[0].trim()));
      /** Sends the path exactly as given, which `fetch` would not. */
      const send = (path, { headers = {}, body, token = url.searchParams.get("token") } = {}) =>
        new Promise((resolve, reject) => {
          const target = token === null ? path : `${path}${path.includes("?") ? "&" : "?"}token=${token}`;
          const options = { host: url.hostname, port: url.port, path: target, method: body ? "POST" : "GET", headers };
          // A connection of its own: the server closes a kept one after five idle seconds.
          request({ ...options, agent: false }, async (response) => {
            const text = Buffer.concat(await response.toArray()).toString();
            resolve({ status: response.statusCode, headers: response.headers, text });
          })
            .on("error", reject)
            .end(body && JSON.stringify(body));
        });
      const api = async (path, body) => JSON.parse((await send(`/api/${path}`, { body })).text);
      const stop = () => ui.child.kill("SIGINT") && ui.done;
      return { url, send, api, stop };
    },
  };
}
