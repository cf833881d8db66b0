// Whether a tree still needs the run's `setup`. `wfe next` asks this, so it loads nothing that runs a command.
import type { Run } from "../core/run.ts";
import type { CommandLine } from "../core/workflow.ts";
import { shortHash } from "../files/hash.ts";
import { repositoryAt } from "../workspace/find-repository.ts";
import { readTreeRecord } from "../workspace/tree-record.ts";

/** `--setup`, or else the template's. A blank one is none. */
export function setupOf({ options, workflow }: Run): CommandLine | undefined {
  const line = options.setup === undefined ? workflow.setup : { shell: options.setup };
  return line && "shell" in line && line.shell.trim() === "" ? undefined : line;
}

/** What a tree's record keeps of the command, which may hold a secret. A list of words may read the inputs. */
export const setupKey = ({ inputs }: Run, line: CommandLine): string =>
  shortHash(JSON.stringify("shell" in line ? line : [line, inputs]));

export function needsSetup(run: Run, root: string): boolean {
  const line = setupOf(run);
  return line !== undefined && readTreeRecord(root)?.setup?.key !== setupKey(run, line);
}

/** Whether no step may work in the run's worktree yet. */
export const awaitsSetup = (run: Run): boolean =>
  run.worktree !== undefined &&
  !run.authority &&
  needsSetup(run, run.worktree.root) &&
  repositoryAt(run.worktree.root) !== undefined;
