import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { findProvider } from "../../src/providers/provider-registry.ts";

/** One call of a provider, named or given as in the settings. Gives its result, with its `log` and what it `noted`. */
export async function oneCall(box, provider, options = {}) {
  const name = typeof provider === "string" ? provider : "mine";
  const found = await findProvider(name, new Map(name === provider ? [] : [[name, provider]]));
  let log = "";
  const noted = {};
  const end = await found.call({
    brief: "Do the task.",
    cwd: box.project,
    env: { ...box.env, WFE_ATTEMPT: randomUUID() },
    access: "full",
    allow: [],
    dirs: [],
    runFolder: join(box.root, "run"),
    language: "en",
    signal: new AbortController().signal,
    log: (text) => (log += text),
    note: (facts) => Object.assign(noted, facts),
    ...options,
  });
  return { ...end, log, noted };
}
