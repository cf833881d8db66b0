import { dirname } from "node:path";
import type { Baseline } from "../core/machine.ts";
import { workingDirectoryOf } from "../core/nodes.ts";
import type { Run, StepNode } from "../core/run.ts";
import type { Localized } from "../messages/words.ts";
import { runFolder } from "./paths.ts";

/** A run and where its files lie: all that it takes to brief and perform its steps. A `RunStore` is one. */
export interface RunContext {
  /** The run file. */
  readonly path: string;
  readonly run: Run;
  /** Stands for `<home>` in the search for personas, where they came with the run. */
  readonly personaHome?: string;
  /** A rehearsal: nothing may be written for it. */
  readonly isSimulated?: true;
  warn(message: Localized): void;
}

export const foldersOf = (path: string): { runFolder: string; runsFolder: string } => ({
  runFolder: runFolder(path),
  runsFolder: dirname(path),
});

/** What `workspace/` needs to compare the working tree with its start. Undefined outside git. */
export function baselineContextOf(
  path: string,
  run: Run,
  node?: StepNode,
): ({ baseline: Baseline } & ReturnType<typeof foldersOf>) | undefined {
  const { baseline } = workingDirectoryOf(run, node);
  return baseline && { baseline, ...foldersOf(path) };
}

/** Where the run's steps work; or one of them, whose nested template may say otherwise. */
export const cwdOf = (run: Run, node?: StepNode): string => workingDirectoryOf(run, node).cwd ?? process.cwd();
