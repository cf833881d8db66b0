// Runs a template of agent steps that do nothing through the library, and prints the milliseconds. `library.cjs <template>`
const { run } = require("../../dist/library.js");

(async () => {
  const start = performance.now();
  const providers = { idle: () => ({ outcome: "completed", summary: "" }) };
  const { status } = await run(process.argv[2], { providers, provider: "idle" });
  if (status !== "completed") throw new Error(`the run is ${status}`);
  console.log(performance.now() - start);
})();
