// Records how far the local copy of a Temporal run has been synced. Listing runs imports this file, so keep it light.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../files/write.ts";
import { runFolder } from "../../store/paths.ts";
import type { ReplicationLogCursor } from "./protocol.ts";

export interface RunMirrorSyncState extends ReplicationLogCursor {
  /** The run's `seq` at that position. */
  seq: number;
  /** The workflow's run id and history length at the last full sync. While they match, nothing is new. */
  seen?: string;
  /** Whether the workflow had ended at the last full sync. */
  isClosed?: boolean;
}

const syncStateFile = (path: string): string => join(runFolder(path), "temporal.json");

/** Undefined if the run has never been synced, or the file is lost. */
export function readSyncState(path: string): RunMirrorSyncState | undefined {
  try {
    return JSON.parse(readFileSync(syncStateFile(path), "utf8"));
  } catch {
    return undefined;
  }
}

export const writeSyncState = (path: string, state: RunMirrorSyncState): void =>
  writeAtomically(syncStateFile(path), JSON.stringify(state));
