import { described } from "../../yaml/schema.ts";
import { toJson } from "../../yaml/tree.ts";
import { COMMAND_LINE, commandLine } from "../command-line.ts";
import { kind, OUTPUT_SCHEMA } from "./kind.ts";

export const command = kind({
  key: "run",
  keys: {
    run: described("Makes a command step: a program and its arguments, or text for sh -e.", COMMAND_LINE),
    output_schema: OUTPUT_SCHEMA,
  },
  make: (step, making) =>
    step.run && {
      kind: "command",
      ...making.common,
      run: commandLine("run", step.run, step, making),
      outputSchema: step.output_schema && toJson(step.output_schema),
    },
});
