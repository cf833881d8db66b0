// The least that a durable engine must do: two synced appends a step. `floor.cjs <journal> <steps> [command]`
const { spawn } = require("node:child_process");
const { fdatasyncSync, openSync, writeSync } = require("node:fs");

const [journal, steps, command] = process.argv.slice(2);
const descriptor = openSync(journal, "w");

function record(event) {
  writeSync(descriptor, `${JSON.stringify(event)}\n`);
  fdatasyncSync(descriptor);
}

(async () => {
  const start = performance.now();
  for (let step = 0; step < Number(steps); step++) {
    record({ type: "started", step });
    if (command) await new Promise((done) => spawn(command, { stdio: ["ignore", "pipe", "pipe"] }).on("close", done));
    record({ type: "ended", step });
  }
  console.log(performance.now() - start);
})();
