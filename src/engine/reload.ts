import { existsSync } from "node:fs";
import type { Resume } from "../core/requests.ts";
import { cwdOf, type Place } from "../store/place.ts";
import { bindInputs } from "../template/inputs.ts";
import { loadTemplate } from "../template/load.ts";
import { creationScope } from "./create.ts";

/** The run's template as it is now. The inputs keep their values, and new ones take their defaults. */
export async function reloadedTemplate(place: Place): Promise<Resume["reload"]> {
  const { run } = place;
  const reference = run.templatePath !== undefined && existsSync(run.templatePath) ? run.templatePath : run.template;
  const where = { home: run.home, cwd: run.startedIn ?? cwdOf(run), language: run.language };
  const { workflow, warnings } = await loadTemplate(reference, where);
  for (const warning of warnings) place.warn(warning);
  const kept = Object.entries(run.inputs).filter(
    ([name, value]) => value && workflow.inputs.some((input) => input.name === name),
  );
  const { inputs } = await bindInputs(workflow, new Map(kept), creationScope(place));
  return { workflow, inputs: { ...inputs, ...run.inputs } };
}
