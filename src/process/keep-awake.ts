// Keeps an idle Mac from going to sleep while wfe works.
import { type ChildProcess, spawn } from "node:child_process";

/** `caffeinate` stays this long after a step, since a long-idle Mac would otherwise sleep before the next step starts. */
const LINGER_MS = 60_000;

let activeCalls = 0;
let caffeinate: ChildProcess | undefined;
let stopTimer: NodeJS.Timeout | undefined;

/** `-w` ends `caffeinate` with this process, even after `kill -9`. The work does not depend on it, so a failure is ignored. */
function startCaffeinate(): ChildProcess | undefined {
  try {
    const child = spawn("caffeinate", ["-i", "-w", String(process.pid)], { stdio: "ignore" });
    child.on("error", () => {}).unref();
    return child;
  } catch {
    // Node emits most spawn errors as events, but throws the EPERM of a sandbox.
    return undefined;
  }
}

export async function whileAwake<T>(work: () => Promise<T>): Promise<T> {
  if (process.platform !== "darwin") return work();
  clearTimeout(stopTimer);
  caffeinate ??= startCaffeinate();
  activeCalls += 1;
  try {
    return await work();
  } finally {
    activeCalls -= 1;
    if (activeCalls === 0) stopTimer = setTimeout(stopCaffeinate, LINGER_MS).unref();
  }
}

function stopCaffeinate(): void {
  caffeinate?.kill();
  caffeinate = undefined;
}
