// How far the local files of a run on Temporal have followed it. Light: listing runs reads this.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../files/write.ts";
import { runFolder } from "../../store/paths.ts";
import type { LogCursor } from "./protocol.ts";

export interface Followed extends LogCursor {
  /** The run's, at that position. */
  seq: number;
  /** The execution and the length of its history, when the mirror last had all of it. */
  seen?: string;
  /** The workflow had ended by then. */
  isClosed?: boolean;
}

const cursorFile = (path: string): string => join(runFolder(path), "temporal.json");

/** Undefined where nothing has been followed, or the record of it is lost. */
export function readCursor(path: string): Followed | undefined {
  try {
    return JSON.parse(readFileSync(cursorFile(path), "utf8"));
  } catch {
    return undefined;
  }
}

export const writeCursor = (path: string, followed: Followed): void =>
  writeAtomically(cursorFile(path), JSON.stringify(followed));
