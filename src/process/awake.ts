// Keeps a Mac from going to sleep for want of input while wfe works.
import { type ChildProcess, spawn } from "node:child_process";

/** Bridges the gap between two steps: a Mac that has been idle for long sleeps as soon as nothing holds it. */
const LINGER_MS = 60_000;

let holders = 0;
let caffeinate: ChildProcess | undefined;
let release: NodeJS.Timeout | undefined;

/** `-w` ends it with this process, even after `kill -9`. The work does not depend on it, so a failure is ignored. */
function startCaffeinate(): ChildProcess | undefined {
  try {
    const child = spawn("caffeinate", ["-i", "-w", String(process.pid)], { stdio: "ignore" });
    child.on("error", () => {}).unref();
    return child;
  } catch {
    // Node throws a sandbox's EPERM, where it emits other errors.
    return undefined;
  }
}

export async function whileAwake<T>(work: () => Promise<T>): Promise<T> {
  if (process.platform !== "darwin") return work();
  clearTimeout(release);
  caffeinate ??= startCaffeinate();
  holders += 1;
  try {
    return await work();
  } finally {
    holders -= 1;
    if (holders === 0) release = setTimeout(letSleep, LINGER_MS).unref();
  }
}

function letSleep(): void {
  caffeinate?.kill();
  caffeinate = undefined;
}
