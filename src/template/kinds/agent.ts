import { described, text, texts } from "../../yaml/schema.ts";
import { toJson } from "../../yaml/tree.ts";
import { COMMAND_LINE, commandLine } from "../command-line.ts";
import { AGENT_DEFAULTS } from "../defaults.ts";
import { kind, OUTPUT_SCHEMA, warnOfLostText } from "./kind.ts";

export const agent = kind({
  key: "prompt_template",
  keys: {
    prompt_template: described("Makes an agent step: its task.", text),
    agent: described("The persona's name.", text),
    type: described("The persona's folder.", text),
    ...AGENT_DEFAULTS,
    allow: described("Command patterns and tools that the agent may also use.", texts),
    verify: described("A command that gets the report on stdin, and must exit 0.", COMMAND_LINE),
    output_schema: OUTPUT_SCHEMA,
  },
  make(step, making) {
    const { common, defaults, faults, templateString } = making;
    if (!step.prompt_template) return undefined;
    warnOfLostText(step.prompt_template, faults);
    return {
      kind: "agent",
      ...common,
      prompt: templateString(step.prompt_template),
      agent: step.agent?.text || undefined,
      type: step.type?.text || undefined,
      provider: (step.provider ?? defaults?.provider)?.text || undefined,
      model: (step.model ?? defaults?.model)?.text || undefined,
      access: step.access ?? defaults?.access,
      allow: step.allow?.map(templateString),
      dirs: (step.dirs ?? defaults?.dirs)?.map(templateString),
      verify: step.verify && commandLine("verify", step.verify, step, making),
      outputSchema: step.output_schema && toJson(step.output_schema),
    };
  },
});
