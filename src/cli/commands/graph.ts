import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

export const command: CliCommand = {
  group: "author",
  usage: "<template>",
  summary: words("Draw a template's steps", "画出模板的步骤图"),
  example: "wfe graph review-chain\nwfe graph review-chain --mermaid",
  flags: { mermaid: { help: words("Print a Mermaid flowchart", "输出 Mermaid 流程图") }, json: JSON_FLAG },
  async run({ args, flags, out }) {
    const { openTemplate, printPage, titleOf, templateSearchOf } = await import("../template-command-helpers.ts");
    const { mermaidOf, outputsJson, stepsJson } = await import("../../authoring/graph-export.ts");
    const where = await templateSearchOf(args, out);
    if (flags.has("json") && flags.has("mermaid"))
      throw new WfeError("usage", words("Give --json or --mermaid, not both.", "--json 和 --mermaid 只能选一个。"));
    const template = await openTemplate(args[0] ?? "", where, out);
    const { name, workflow } = template;
    if (flags.has("json"))
      return out.json({ template: name, steps: stepsJson(workflow.steps), outputs: outputsJson(workflow) });
    if (flags.has("mermaid")) return out.print(mermaidOf(workflow, out.language));
    const { drawingOf } = await import("../../authoring/terminal-graph.ts");
    const { widthOf } = await import("../../terminal/width.ts");
    const { fitted, capabilitiesOf } = await import("../../terminal/styled-text.ts");
    const { columns } = capabilitiesOf(1);
    // Lines are cut to the terminal's width, because a wrapped line would break the graph's edges.
    const drawing = drawingOf(workflow, out.language, widthOf).map((line) => fitted(line, columns));
    printPage([titleOf(template), [], ...drawing]);
  },
};
