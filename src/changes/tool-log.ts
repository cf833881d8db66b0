// What an attempt's tools do, written down as it happens. Hooks in other processes can add to the file, and it outlives
// a kill. An attempt without the file has a provider that tells nothing, and so may have changed any file.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ToolUse } from "../core/checkpoints.ts";
import { realPath } from "../files/paths.ts";
import { PRIVATE_FILE } from "../files/write.ts";
import { runFolder } from "../store/paths.ts";
import { pathBelow } from "../workspace/find-repository.ts";

/** An empty entry only says that the attempt's tools are watched from now on. `edited` has absolute paths. */
export interface ToolLogEntry {
  /** Identifies the tool call. A later entry for the same call replaces this one, as when the call is refused. */
  call?: string;
  edited?: string | string[];
  ranCommand?: boolean;
  ranGit?: boolean;
}

const toolLogFile = (path: string, serial: number): string => join(runFolder(path), `${serial}.tools.jsonl`);

export function logToolUse(path: string, serial: number, entry: ToolLogEntry): void {
  appendFileSync(toolLogFile(path, serial), `${JSON.stringify(entry)}\n`, { mode: PRIVATE_FILE });
}

function parseEntry(line: string): ToolLogEntry {
  try {
    return JSON.parse(line) as ToolLogEntry;
  } catch {
    // A line that a crash tore may have stood for anything.
    return { ranCommand: true, ranGit: true };
  }
}

/** What the attempt's tools have done so far in the repository at `root`. */
export function readToolUse(path: string, serial: number, root: string): ToolUse | undefined {
  const file = toolLogFile(path, serial);
  if (!existsSync(file)) return undefined;
  const logged = readFileSync(file, "utf8").split("\n").filter(Boolean).map(parseEntry);
  const entries = [...new Map(logged.map((entry, index) => [entry.call ?? index, entry])).values()];
  const files = new Set(entries.flatMap(({ edited }) => edited ?? []));
  return {
    edited: [...new Set([...files].flatMap((each) => pathBelow(root, realPath(each)) ?? []))],
    ranCommand: entries.some(({ ranCommand }) => ranCommand),
    ranGit: entries.some(({ ranGit }) => ranGit),
  };
}
