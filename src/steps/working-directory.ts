// Resolves a template's `cwd` to the directory in which its steps run.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isolatingNodes } from "../core/isolated-trees.ts";
import type { CwdAndGitBaseline, StepNode } from "../core/run.ts";
import { sharedDirectoryOf, workingDirectoryOf } from "../core/step-tree-queries.ts";
import { asWritten, type TemplateString, type Workflow } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import type { ExpressionScope } from "../expressions/scope.ts";
import { expandTilde } from "../files/paths.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { knownSecrets, variablesIn } from "../secrets/seal.ts";
import { cwdOf, type RunContext } from "../store/run-context.ts";
import { samePlaceIn } from "../workspace/copy-into-tree.ts";
import { findRepository } from "../workspace/find-repository.ts";
import { baselineWithNotices } from "./start-notices.ts";

/** A run stores its folders as they are. A secret in the template's text, or in the path that it starts from, is there anyway. */
function refuseSecretIn(path: string, cwd: TemplateString, from: string): void {
  const stored = `${from}\n${asWritten(cwd)}`;
  const [variable] = variablesIn(
    path,
    knownSecrets().filter((secret) => !stored.includes(secret)),
  );
  if (variable === undefined) return;
  throw new WfeError(
    "bad-input",
    words(
      `The template's cwd would hold the secret ${variable}, and a run stores its folders as they are.`,
      `模板的 cwd 会含有机密 ${variable}，而运行会原样保存它的目录。`,
    ),
    words(
      "Use a folder with another name. If the value is no secret, rename the variable or unset it.",
      "请换用其他名字的目录。若该值并非机密，请给该变量改名，或取消设置。",
    ),
  );
}

/** Renders `cwd` and resolves it against `from`. Throws if the result is not a folder. */
export async function resolveCwd(cwd: TemplateString, scope: ExpressionScope, from: string): Promise<string> {
  const path = await render(cwd, scope);
  refuseSecretIn(path, cwd, from);
  const folder = resolve(from, expandTilde(path));
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  throw new WfeError(
    "no-such-folder",
    words(`The template's cwd is ${folder}, which is not a folder.`, `模板的 cwd 是 ${folder}，但它不是目录。`),
    words("Create it, or correct cwd.", "请创建该目录，或修正 cwd。"),
  );
}

/** The directory for a workflow step's children. Within the same repository they keep the parent's git baseline. */
export async function nestedWorkingDirectory(
  context: RunContext,
  node: StepNode,
  workflow: Workflow,
  scope: ExpressionScope,
): Promise<CwdAndGitBaseline | undefined> {
  if (!workflow.cwd) return undefined;
  const { run } = context;
  const resolved = await resolveCwd(workflow.cwd, scope, cwdOf(run, node));
  const { baseline } = sharedDirectoryOf(run, node);
  // An isolated tree's path may change, so a folder in one is stored as the same folder of the shared tree.
  const trees = baseline && { from: workingDirectoryOf(run, node).baseline?.root ?? baseline.root, to: baseline.root };
  const folder = (trees && isolatingNodes(node).length > 0 && samePlaceIn(trees, resolved)) || resolved;
  // If the run has its own worktree or runs on Temporal, that tree replaces the folder in which the run was started.
  if (folder === run.startedIn && (run.worktree || run.authority)) return undefined;
  const found = findRepository(resolved)?.root;
  const isSameRepository = baseline !== undefined && (found === baseline.root || found === trees?.from);
  if (isSameRepository) return { cwd: folder, baseline };
  return { cwd: folder, baseline: await baselineWithNotices(context, workflow, folder, !run.authority) };
}
