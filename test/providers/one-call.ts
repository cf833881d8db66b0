import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { logToolUse, readToolUse } from "../../src/changes/tool-log.ts";
import { findProvider } from "../../src/providers/provider-registry.ts";
import { runFolder } from "../../src/store/paths.ts";

/** One call of a provider, named or given as in the settings. Gives its result, with its `log`, what it `noted`, and what its `tools` did. */
export async function oneCall(box, provider, options = {}) {
  const name = typeof provider === "string" ? provider : "mine";
  const found = await findProvider(name, new Map(name === provider ? [] : [[name, provider]]));
  let log = "";
  const noted = {};
  const run = join(box.root, `${randomUUID()}.json`);
  mkdirSync(runFolder(run), { recursive: true });
  const end = await found.call({
    brief: "Do the task.",
    cwd: box.project,
    env: { ...box.env, WFE_ATTEMPT: randomUUID() },
    access: "full",
    allow: [],
    dirs: [],
    runFolder: join(box.root, "run"),
    language: "en",
    onUserMessage() {},
    signal: new AbortController().signal,
    log: (text) => (log += text),
    logToolUse: (entry) => logToolUse(run, 1, entry),
    note: (facts) => Object.assign(noted, facts),
    ...options,
  });
  return { ...end, log, noted, tools: readToolUse(run, 1, box.project) };
}
