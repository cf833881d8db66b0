// Where a template's `cwd` puts its steps.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { workingDirectoryOf } from "../core/nodes.ts";
import type { StepNode, WorkingDirectory } from "../core/run.ts";
import type { TemplateString } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import type { Scope } from "../expressions/scope.ts";
import { expandTilde } from "../files/places.ts";
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import { cwdOf, foldersOf, type RunContext } from "../store/context.ts";
import { takeBaseline } from "../workspace/baseline.ts";
import { findRepository } from "../workspace/repository.ts";

/** A relative `cwd` is from the folder `from`. */
export async function folderOf(cwd: TemplateString, scope: Scope, from: string): Promise<string> {
  const folder = resolve(from, expandTilde(await render(cwd, scope)));
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  throw new WfeError(
    "no-such-folder",
    words(`The template's cwd is ${folder}, which is not a folder.`, `模板的 cwd 是 ${folder}，但它不是目录。`),
    words("Create it, or correct cwd.", "请创建该目录，或修正 cwd。"),
  );
}

/** For the children of a workflow step. Within the same repository, they go on comparing with the same start. */
export async function nestedWorkplace(
  { path, run }: RunContext,
  node: StepNode,
  cwd: TemplateString,
  scope: Scope,
): Promise<WorkingDirectory | undefined> {
  const folder = await folderOf(cwd, scope, cwdOf(run, node));
  // For a run with a tree of its own, that tree stands for where it was started.
  if (folder === run.startedIn && (run.worktree || run.authority)) return undefined;
  const { baseline } = workingDirectoryOf(run, node);
  const isSameRepository = baseline !== undefined && findRepository(folder)?.root === baseline.root;
  return { cwd: folder, baseline: isSameRepository ? baseline : await takeBaseline(folder, foldersOf(path)) };
}
