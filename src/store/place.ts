import { dirname } from "node:path";
import type { Baseline } from "../core/machine.ts";
import { workplaceOf } from "../core/nodes.ts";
import type { Node, Run } from "../core/run.ts";
import type { Words } from "../messages/words.ts";
import { runFolder } from "./paths.ts";

/** A run and where its files lie: all that it takes to brief and perform its steps. A `RunStore` is one. */
export interface Place {
  /** The run file. */
  readonly path: string;
  readonly run: Run;
  /** Stands for `<home>` in the search for personas, where they came with the run. */
  readonly personaHome?: string;
  /** A rehearsal: nothing may be written for it. */
  readonly imagined?: true;
  warn(message: Words): void;
}

export const foldersOf = (path: string): { runFolder: string; runsFolder: string } => ({
  runFolder: runFolder(path),
  runsFolder: dirname(path),
});

/** What `workspace/` needs to compare the working tree with its start. Undefined outside git. */
export function siteOf(
  path: string,
  run: Run,
  node?: Node,
): ({ baseline: Baseline } & ReturnType<typeof foldersOf>) | undefined {
  const { baseline } = workplaceOf(run, node);
  return baseline && { baseline, ...foldersOf(path) };
}

/** Where the run's steps work; or one of them, whose nested template may say otherwise. */
export const cwdOf = (run: Run, node?: Node): string => workplaceOf(run, node).cwd ?? process.cwd();
