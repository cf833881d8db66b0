import type { Liveness, ProcessId } from "../core/machine.ts";
import { table } from "./table.ts";

/** Undefined where no such process runs. */
export function identify(pid: number): ProcessId | undefined {
  const row = Number.isInteger(pid) && pid > 0 ? table.row(pid) : undefined;
  return row && { host: table.host(), pid, started: row.started };
}

/** A zombie, a pid that was given to another process and a pid from before a reboot are all dead. */
export function liveness(id: ProcessId): Liveness {
  if (id.host !== table.host()) return "unknown";
  return identify(id.pid)?.started === id.started ? "alive" : "dead";
}
