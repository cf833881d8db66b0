import { executionGroups } from "../../core/dependency-graph.ts";
import { wfeHome } from "../../files/paths.ts";
import { words } from "../../messages/localization.ts";
import { languageSetting } from "../../settings/load-settings.ts";
import type { CliCommand } from "../command-types.ts";

export const command: CliCommand = {
  group: "agent",
  usage: "<template>",
  summary: words("Print a template's inputs, steps and their order", "输出模板的输入、步骤及执行顺序"),
  example: "wfe parse fix-chain",
  async run({ args: [ref = ""], out }) {
    const home = wfeHome();
    const { loadTemplate } = await import("../../template/load.ts");
    const loaded = await loadTemplate(ref, { home, cwd: process.cwd(), language: await languageSetting(home) });
    out.setLanguage(loaded.language);
    for (const warning of loaded.warnings) out.tell(warning);
    const { name, description, inputs, steps } = loaded.workflow;
    out.json({
      name,
      description,
      inputs: inputs.map((input) => input.name),
      steps: steps.map((step) => step.id),
      execution_groups: executionGroups(steps),
    });
  },
};
