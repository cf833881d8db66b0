// The limits at run time: how soon input past each is refused under a small heap, and what a flood of output costs.
//   node bench/limits.mjs
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { row, sandbox, WFE } from "./measure.mjs";

const MiB = 2 ** 20;
const { root, home, cwd, write, template, json } = sandbox();
const peak = join(root, "peak");
const watcher = write(
  "watch.cjs",
  `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(peak)}, JSON.stringify(process.resourceUsage())));`,
);

/** Runs `wfe`, and throws unless it ends with that status and says those words. */
function measured(args, { status, says, input, heap = [] }) {
  const env = {
    HOME: root,
    WFE_HOME: home,
    WFE_LANG: "en",
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    GIT_CEILING_DIRECTORIES: root,
  };
  // With a secret about, all output has to be searched for it.
  env.SOME_TOKEN = "0123456789abcdef";
  const start = performance.now();
  const end = spawnSync(process.execPath, [...heap, "-r", watcher, WFE, ...args], {
    cwd,
    env,
    input,
    maxBuffer: 1 << 28,
  });
  const seconds = (performance.now() - start) / 1000;
  if (end.status !== status || !says.test(`${end.stdout}${end.stderr}`))
    throw new Error(`wfe ${args.join(" ")} exited with ${end.status}\n${String(end.stderr).slice(-2000)}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(peak, "utf8"));
  return { seconds, cpu: `${((userCPUTime + systemCPUTime) / 1e6).toFixed(2)} s of CPU`, megabytes: maxRSS / 1024 };
}

function refusal(work, args, says, input) {
  const { seconds, cpu, megabytes } = measured(args, { status: 1, says, input, heap: ["--max-old-space-size=256"] });
  row(`Refusing ${work}`, `${cpu}, ${Math.round(megabytes)} MB`, seconds, { max: 2, unit: " s" });
}

function flood(work, name) {
  const { cpu, megabytes } = measured(["run", name], { status: 0, says: /completed/ });
  rmSync(join(home, "workflows/runs"), { recursive: true });
  row(`The engine's memory while ${work}`, cpu, megabytes, { max: 200, unit: " MB" });
}

const withInput = (name, step) =>
  write(`home/workflows/templates/${name}.yaml`, `inputs: [{ name: v }]\nsteps: [{ id: a, ${step} }]`);
const given = (name, text) => ["run", name, "--input-file", `v=${write("input", text)}`];
const agent = (script) => ({ command: ["sh", "-c", script] });
const GIGABYTE = "yes 'a line of output, 一行输出' | head -c 1073741824";
const providers = {
  wordy: agent(`printf '{"outcome":"completed","summary":"'; head -c ${9 * MiB} /dev/zero | tr '\\0' x; echo '"}'`),
  flooding: agent(`${GIGABYTE}; echo '{"outcome":"completed","summary":"done"}'`),
};
write("home/workflows/config.yaml", JSON.stringify({ providers }));

console.log("| Work | Detail | Measured | Target | |\n|---|---|---|---|---|");
withInput("plain", "prompt_template: x");
refusal("an input of 9 MiB", given("plain", "x".repeat(9 * MiB)), /8 MiB/);
refusal("an endless input file", ["run", "plain", "--input-file", "v=/dev/zero"], /8 MiB/);

template("open", ["id: a, prompt_template: x", "id: ok, approval: x"]);
const { run_path, dispatch } = json(["session", "start", "open"]);
const report = Buffer.alloc(64 * MiB, "x");
refusal("64 MiB to `update`", ["update", run_path, "a", "completed", "-"], /8 MiB/, report);
refusal("64 MiB to `session report`", ["session", "report", dispatch[0].ticket, "completed", "-"], /8 MiB/, report);
refusal("64 MiB to `approve`", ["approve", run_path, "ok", "-"], /8 MiB/, report);
refusal("an agent's report of 9 MiB", ["run", "plain", "--provider", "wordy"], /8 MiB/);

const list = (length) => JSON.stringify(Array(length).fill(0));
withInput("each", "for_each: v, run: 'false'");
refusal("a `for_each` over 20,000 items", given("each", list(20_000)), /20000 steps/);
refusal("a `for_each` over 4,000,000 items", given("each", list(4_000_000)), /20000 steps/);
template(
  "inner",
  Array.from({ length: 150 }, (_, at) => `id: s${at}, run: 'false'`),
);
withInput("nested", "for_each: v, workflow: inner");
refusal("200 workflows of 150 steps", given("nested", list(200)), /20000 steps/);

template("command", [`id: a, run: ${JSON.stringify(GIGABYTE)}`]);
flood("a command prints 1 GiB", "command");
template("agent", ["id: a, prompt_template: x, provider: flooding"]);
flood("a `command` provider prints 1 GiB", "agent");
