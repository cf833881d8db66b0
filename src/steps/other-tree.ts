// Moves an attempt into another working tree, and runs `setup` there.
import { mkdirSync } from "node:fs";
import { scopeOf } from "../brief/step-scope.ts";
import { type AttemptResult, resultOfText, resultText } from "../core/attempt-result.ts";
import { lineage } from "../core/step-tree-queries.ts";
import type { CommandLine } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import { realPath } from "../files/paths.ts";
import { shellWord } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { mask } from "../secrets/mask.ts";
import { samePlaceIn } from "../workspace/copy-into-tree.ts";
import { findRepository } from "../workspace/find-repository.ts";
import { recordSetup } from "../workspace/ignored-copies.ts";
import { readTreeRecord } from "../workspace/tree-record.ts";
import type { AttemptContext } from "./attempt-input-types.ts";
import { environmentIn } from "./environment.ts";
import { runCommandLine } from "./run-step-command.ts";

/** The attempt as it runs in the tree at `toRoot`: in the same subfolder, with variables that lead into that tree. */
export function attemptIn(attempt: AttemptContext, fromRoot: string, toRoot: string): AttemptContext {
  const trees = { from: realPath(fromRoot), to: toRoot };
  const cwd = samePlaceIn(trees, attempt.cwd) ?? toRoot;
  mkdirSync(cwd, { recursive: true });
  return { ...attempt, cwd, env: { ...environmentIn(attempt.env, trees), PWD: cwd } };
}

/** The run's `setup`, and its text. Its variables are those of the run, whichever step needs the tree. */
async function setupOf({ context, node }: AttemptContext): Promise<{ line: CommandLine; text: string } | undefined> {
  const { options, workflow } = context.run;
  const line = options.setup === undefined ? workflow.setup : { shell: options.setup };
  if (!line || "shell" in line) return line?.shell.trim() ? { line, text: line.shell.trim() } : undefined;
  const argv: string[] = [];
  for (const word of line.argv) argv.push(await render(word, scopeOf(context, lineage(node).at(-1) ?? node)));
  return { line: { argv: argv.map((word) => [word]) }, text: argv.map(shellWord).join(" ") };
}

/**
 * Runs `setup` in the attempt's folder, unless it has passed in that tree. Returns a result only if it did not pass:
 * one that pauses the run and uses no try, since the step's own work has not begun.
 */
export async function runSetup(attempt: AttemptContext): Promise<AttemptResult | undefined> {
  const setup = await setupOf(attempt);
  if (!setup) return undefined;
  const [root, command] = [findRepository(attempt.cwd)?.root, mask(setup.text, attempt.secrets)];
  if (root && readTreeRecord(root)?.setup?.command === command) return undefined;
  const result = await runCommandLine(attempt, setup.line);
  if (result.end === "completed") {
    if (root) await recordSetup(root, command);
    return undefined;
  }
  if (attempt.signal.aborted) return result;
  const text = words(
    `The setup of a new tree failed: ${command}\nIt ran in ${attempt.cwd}\n${resultText(result)}\nFix the cause and resume the run. To use another command, resume with --setup CMD.`,
    `新工作树的 setup 失败：${command}\n执行目录：${attempt.cwd}\n${resultText(result)}\n请排除原因后继续运行。若要换一条命令，请在继续时加上 --setup CMD。`,
  );
  return { ...resultOfText("unavailable", text[attempt.context.run.language]), blocked: true };
}
