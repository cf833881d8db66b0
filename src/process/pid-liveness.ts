// Tells whether a recorded process is still alive, even if its pid has been reused.
import { readlinkSync } from "node:fs";
import type { ProcessIdentity, ProcessLivenessStatus } from "../core/owner-and-baseline-types.ts";
import { isLocked } from "./file-lock.ts";
import { processTable } from "./process-table.ts";

/** The number of this process's pid namespace. Only Linux has them. */
const ownNamespace = (): string | undefined =>
  process.platform === "linux" ? readlinkSync("/proc/self/ns/pid").replace(/\D/g, "") : undefined;

/** Undefined where no such process runs. */
export function identifyProcess(pid: number): ProcessIdentity | undefined {
  const row = Number.isInteger(pid) && pid > 0 ? processTable.row(pid) : undefined;
  return row && { host: processTable.host(), pid, started: row.started, namespace: ownNamespace() };
}

/**
 * If the process has a lock file, it is alive exactly while the lock is held. Otherwise the process table decides: a
 * zombie, a reused pid and a pid from before a reboot all count as dead.
 */
export function liveness(id: ProcessIdentity): ProcessLivenessStatus {
  const holdsLock = id.lock === undefined ? undefined : isLocked(id.lock);
  if (holdsLock) return "alive";
  if (id.host !== processTable.host()) return "unknown";
  if (holdsLock === false) return "dead";
  if (id.namespace !== undefined && id.namespace !== ownNamespace()) return "unknown";
  const started = identifyProcess(id.pid)?.started;
  if (started === undefined) return "dead";
  // The pid exists, but the process table could not be read, either now or when it was recorded.
  if (started === "" || id.started === "") return "unknown";
  return started === id.started ? "alive" : "dead";
}
