import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { creationScope } from "../../brief/step-scope.ts";
import type { ResumeRequest } from "../../core/requests.ts";
import type { Run } from "../../core/run.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { cwdOf, type RunContext } from "../../store/run-context.ts";
import { bindInputs, mustBeGiven } from "../../template/bind-run-inputs.ts";
import { loadTemplate } from "../../template/load.ts";

/** Whether the path is a template that ships with wfe, in this installation or in one from before an upgrade. */
const isBundled = (path: string): boolean =>
  /\/templates\/(?:en|zh)\/[^/]+$/.test(path) && existsSync(join(path, "../../../dist/wfe.js"));

/** A run that was started by name looks the name up again. One started by path keeps its path while the file is there. */
function referenceOf({ workflow, template, templatePath }: Run): string {
  // The dashboard starts runs by path, and some run files have only that. A bundled template was chosen by its name.
  const reference =
    templatePath && isBundled(templatePath) ? template : (workflow.reference ?? templatePath ?? template);
  return isAbsolute(reference) && !existsSync(reference) ? template : reference;
}

/** The run's template as it is now. The inputs keep their values, and new ones take their defaults. */
export async function reloadedTemplate(context: RunContext): Promise<ResumeRequest["reload"]> {
  const { run } = context;
  const where = { home: run.home, cwd: run.startedIn ?? cwdOf(run), language: run.language };
  const { workflow, path, warnings } = await loadTemplate(referenceOf(run), where);
  if (run.templatePath !== undefined && path !== run.templatePath)
    context.warn(words(`The template is reloaded from ${path}`, `模板将从 ${path} 重新加载`));
  for (const warning of warnings) context.warn(warning);
  const kept = Object.entries(run.inputs).filter(
    ([name, value]) => value && workflow.inputs.some((input) => input.name === name),
  );
  const lacking = workflow.inputs.find((input) => mustBeGiven(input) && !Object.hasOwn(run.inputs, input.name));
  if (lacking) {
    throw new WfeError(
      "reload-conflict",
      words(
        `The edited template requires the input "${lacking.name}", which the run lacks.`,
        `修改后的模板需要输入「${lacking.name}」，而该运行没有它。`,
      ),
      words("Give it a default, or start a new run.", "请为它设置默认值，或新建一次运行。"),
    );
  }
  if (JSON.stringify(workflow.cwd) !== JSON.stringify(run.workflow.cwd)) {
    context.warn(
      words(`A run keeps its directory: it goes on in ${cwdOf(run)}`, `运行的工作目录不会改变，仍是 ${cwdOf(run)}`),
    );
  }
  const { inputs } = await bindInputs(workflow, new Map(kept), creationScope(context));
  return { workflow, inputs: { ...inputs, ...run.inputs } };
}
