import { dirname } from "node:path";
import type { Run, StepNode } from "../core/run.ts";
import { workingDirectoryOf } from "../core/step-tree-queries.ts";
import type { Localized } from "../messages/localization.ts";
import { runFolder } from "./paths.ts";

/** A run and the path of its files: all that is needed to brief and perform its steps. `RunStore` implements it. */
export interface RunContext {
  /** The run file. */
  readonly path: string;
  readonly run: Run;
  /** The folder to search for personas in place of `<home>`, if the personas were shipped with the run. */
  readonly personaHome?: string;
  /** Set for the in-memory run of `wfe plan` or `wfe test`, for which no file may be written. */
  readonly isSimulated?: true;
  warn(message: Localized): void;
  /** Reads what other processes have recorded meanwhile, where they can. */
  refresh?(): void;
}

export const runFoldersOf = (path: string) => ({ runFolder: runFolder(path), runsFolder: dirname(path) });

/** What `workspace/` needs to compare the working tree with its start. Undefined outside git. */
export function baselineContextOf(path: string, run: Run, node?: StepNode) {
  const { baseline } = workingDirectoryOf(run, node);
  return baseline && { baseline, ...runFoldersOf(path) };
}

/** The working directory of the run, or of one step, whose nested template may set its own. */
export const cwdOf = (run: Run, node?: StepNode): string => workingDirectoryOf(run, node).cwd ?? process.cwd();
