// How a run is put on Temporal. This file needs no SDK.
import type { Run } from "../../core/run.ts";
import { backendOf, type TemporalBackendRecord } from "./protocol.ts";

/** A server setting that is left out comes from the environment. `remote` is a remote's name or URL. */
export type TemporalOptions = Partial<
  Pick<TemporalBackendRecord, "address" | "namespace" | "taskQueue" | "remote" | "committedOnly" | "wait">
>;

/** The options that send a new run to the same workers as this one. Undefined for a local run. */
export function temporalOptionsOf(run: Run): TemporalOptions | undefined {
  if (!run.authority) return undefined;
  const { address, namespace, taskQueue, remote, committedOnly, wait } = backendOf(run);
  return { address, namespace, taskQueue, remote, committedOnly, wait };
}
