// A disk that misbehaves on request: `node -r ./disk.cjs wfe.js …`, with the request as JSON in $TEST_DISK.
// It counts the writes below `runs/`, from 1. The product knows nothing of it.
//
//   killAt   dies at that write, half-way through its bytes
//   failAt   that write fails with `code`, half-way through its bytes; so do the next `failures - 1` (default: all)
//   only     counts only the writes whose call and path ("fdatasyncSync …/journal.jsonl") match this pattern
//   meet     a file: the first write to the journal waits a while for a second process with the same one to get there
//   reports  tells descriptor 3 of each write, and of what each sync has made durable
//   without  takes a safeguard out of the engine: "sync", "lock" or "reaping"
const fs = require("node:fs");

const request = JSON.parse(process.env.TEST_DISK ?? "{}");
const { killAt, failAt, failures = Number.POSITIVE_INFINITY, code = "ENOSPC", only = "", reports, without } = request;
let { meet } = request;
const real = { ...fs };
const paths = new Map();
let count = 0;

const report = (line) => reports && real.writeSync(3, `${line}\n`);

fs.openSync = (path, ...rest) => {
  const descriptor = real.openSync(path, ...rest);
  paths.set(descriptor, String(path));
  return descriptor;
};

/** Where the lock keeps the rival out, the wait is in vain, and so is kept short. */
function awaitRival() {
  real.writeFileSync(meet, "x", { flag: "a" });
  const deadline = Date.now() + (without === "lock" ? 20_000 : 150);
  while (real.statSync(meet).size < 2 && Date.now() < deadline)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  meet = undefined;
}

function misbehave(name, target, content) {
  const fails = count >= failAt && count < failAt + failures;
  // A full disk still lets a file shrink or go.
  if (count !== killAt && (!fails || name === "ftruncateSync" || name === "rmSync")) return;
  if (name === "writeFileSync") {
    const bytes = Buffer.from(content);
    real.writeFileSync(target, bytes.subarray(0, bytes.length >> 1), { mode: 0o600 });
  }
  if (count === killAt) process.kill(process.pid, "SIGKILL");
  throw Object.assign(new Error(`${code}: injected fault, ${name}`), { code, syscall: name });
}

for (const name of ["writeFile", "fsync", "fdatasync", "rename", "ftruncate", "mkdir", "copyFile", "rm"]) {
  const call = `${name}Sync`;
  fs[call] = (target, ...rest) => {
    const path = typeof target === "number" ? (paths.get(target) ?? "") : String(target);
    if (!path.includes("/workflows/runs")) return real[call](target, ...rest);
    const isSync = name.endsWith("sync");
    if (isSync && without === "sync") return undefined;
    if (meet && path.endsWith("journal.jsonl") && name === "writeFile") awaitRival();
    if (new RegExp(only).test(`${call} ${path}`)) {
      count += 1;
      report("write");
      misbehave(call, target, rest[0]);
    }
    const before = isSync && real.fstatSync(target);
    const result = real[call](target, ...rest);
    if (before) report(`synced ${before.ino} ${before.size}`);
    return result;
  };
}

if (without === "lock") {
  const { dlopen } = process;
  process.dlopen = (addon, ...rest) => {
    dlopen(addon, ...rest);
    addon.exports = { tryLock: addon.exports.tryLock, waitForLockSync() {}, unlock() {} };
  };
}

// The engine then sees only the processes that began after it, so it leaves those of earlier drivers alone.
if (without === "reaping") {
  const earlier = new Set(real.readdirSync("/proc"));
  fs.readdirSync = (path, ...rest) =>
    real.readdirSync(path, ...rest).filter((name) => path !== "/proc" || !earlier.has(name));
}
