// Stands in an ACP agent's place, and records or replays what passes over its standard streams.
//   wire.mjs record FILE ROOT PROGRAM ARGS…
//   wire.mjs replay FILE ROOT PROGRAM ARGS…
// A recording has one JSON object a line: `{ start }`, then `{ client }` and `{ agent }` messages, with the test's folder
// as ROOT. A replay exits 1 as soon as the client differs from the recording, in anything but the text of a prompt.
import { deepStrictEqual } from "node:assert";
import { spawn } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [mode, file, root, program, ...args] = process.argv.slice(2);
const start = { args, permission: process.env.OPENCODE_PERMISSION };
const linesOf = (input) => createInterface({ input });
// Without the leading slash, which opencode sometimes leaves off.
const portable = (entry) =>
  JSON.stringify(entry, (key, value) => (key === "prompt" ? undefined : value)).replaceAll(root.slice(1), "ROOT");

function record() {
  const keep = (entry) => appendFileSync(file, `${portable(entry)}\n`);
  keep({ start });
  const agent = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  agent.on("close", (status) => process.exit(status ?? 1));
  linesOf(process.stdin).on("line", (line) => keep({ client: JSON.parse(line) }));
  linesOf(agent.stdout).on("line", (line) => {
    // wfe reads neither. They are long, and Gemini's first message describes the machine.
    if (!/"(?:available_commands_update|user_message_chunk)"/.test(line)) keep({ agent: JSON.parse(line) });
  });
  process.stdin.pipe(agent.stdin);
  agent.stdout.pipe(process.stdout);
}

async function replay() {
  const incoming = linesOf(process.stdin)[Symbol.asyncIterator]();
  for (const line of readFileSync(file, "utf8").trimEnd().split("\n")) {
    const entry = JSON.parse(line);
    if (entry.agent) console.log(JSON.stringify(entry.agent).replaceAll("ROOT", root.slice(1)));
    else {
      const actual = entry.start ? { start } : { client: JSON.parse((await incoming.next()).value) };
      deepStrictEqual(JSON.parse(portable(actual)), entry, `wfe sent ${portable(actual)} and not ${line}`);
    }
  }
  deepStrictEqual((await incoming.next()).value, undefined, "wfe went on after the end of the recording");
}

if (mode === "record") record();
else
  await replay().catch(({ message }) => {
    console.error(message);
    process.exit(1);
  });
