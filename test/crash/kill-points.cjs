// Loaded through NODE_OPTIONS into every Node process of a scenario: `wfe`, the `wfe commit` that it starts, and the
// repository's hooks. It counts the points before each change to a file, and kills at one of them.
//
// $KILL_POINTS is a folder. Its file `plan` holds `{ at, whom }`, and `points` gains a line for each point. `whom` is "all",
// or "first" for the process that the scenario started.
const childProcess = require("node:child_process");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { basename, join } = require("node:path");

const folder = process.env.KILL_POINTS;
const real = { ...fs };
const { at, whom } = JSON.parse(real.readFileSync(join(folder, "plan"), "utf8"));
// A kill before one of these leaves the same behind as a kill at the next point, apart from temporary files.
const GIT_READS =
  / (?:status|rev-parse|rev-list|cat-file|ls-files|ls-tree|diff|diff-tree|log|for-each-ref|merge-base|merge-file|var) /;
const SCRATCH = /git-objects-(?:index|merge)-|\/wfe\/commits\/|\/\.husky\/_\/|\/wfe-\w{6}(?:\/|$)|\/dist\/cache/;

// A process lists itself for as long as it lives, so that only this scenario's processes are ever killed.
const own = join(folder, `${Date.now()}.${process.pid}.alive`);
real.writeFileSync(own, "");
process.on("exit", () => real.rmSync(own, { force: true }));

let isCounting = false;

function point(what) {
  if (isCounting) return;
  isCounting = true;
  const file = join(folder, "points");
  real.appendFileSync(file, `${basename(process.argv[1] ?? "")} ${process.argv[2]}: ${what.replaceAll("\n", " ")}\n`);
  if (real.readFileSync(file, "utf8").split("\n").length - 1 === at) {
    const alive = real
      .readdirSync(folder)
      .filter((name) => name.endsWith(".alive"))
      .sort();
    const pids = (whom === "all" ? alive : alive.slice(0, 1)).map((name) => Number(name.split(".")[1]));
    for (const pid of pids.sort((a, b) => (a === process.pid) - (b === process.pid))) process.kill(pid, "SIGKILL");
  }
  isCounting = false;
}

for (const name of ["writeFile", "rename", "link", "symlink", "unlink", "rm", "rmdir", "chmod"]) {
  const call = `${name}Sync`;
  fs[call] = (target, ...rest) => {
    if (!SCRATCH.test(target) && !String(target).includes(folder)) point(`${name} ${target}`);
    return real[call](target, ...rest);
  };
}

const { spawn } = childProcess.ChildProcess.prototype;
childProcess.ChildProcess.prototype.spawn = function (options) {
  const line = `${options.args.join(" ").replaceAll(/ -c \S+/g, "")} `;
  if (!GIT_READS.test(line)) point(line);
  return spawn.call(this, options);
};
syncBuiltinESMExports();
