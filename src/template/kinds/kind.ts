import type { CommonStep, Step, TemplateString, Workflow } from "../../core/workflow.ts";
import { words } from "../../messages/words.ts";
import type { Faults } from "../../yaml/faults.ts";
import type { FieldSchemas, Values } from "../../yaml/record.ts";
import { anything, described } from "../../yaml/schema.ts";
import type { YamlScalar } from "../../yaml/tree.ts";
import type { DEFAULTS } from "../defaults.ts";
import type { ExpressionLocation } from "../references.ts";
import type { VariableChecker } from "../variables.ts";

/** What there is to make a step with. */
export interface StepBuildContext {
  /** What every kind has, already read. */
  common: CommonStep;
  location: ExpressionLocation;
  faults: Faults;
  variables: VariableChecker;
  templateString(text: YamlScalar): TemplateString;
  defaults: Values<typeof DEFAULTS> | undefined;
  /** The workflow that the step names, unless that is at fault. */
  nested: Workflow | undefined;
}

/** A kind of step, as templates write it. */
export interface StepKind<F extends FieldSchemas = FieldSchemas> {
  /** A step is of this kind if it has this key. */
  key: string;
  /** That key, and the others that not every kind takes. */
  keys: F;
  /** Gives nothing where a fault has been reported. */
  make(written: Values<F>, making: StepBuildContext): Step | undefined;
}

export const kind = <F extends FieldSchemas>(description: StepKind<F>): StepKind<F> => description;

export const OUTPUT_SCHEMA = described("A JSON Schema for the step's data.", {
  ...anything,
  schema: { type: "object" },
});

/** YAML drops `#12 and the rest` from unquoted text, and people rarely mean that as a comment. */
export function warnOfLostText(task: YamlScalar, faults: Faults): void {
  const comment = task.plain ? /^ +#[^\s#]/.exec(faults.text.slice(task.end, task.end + 4)) : null;
  if (!comment) return;
  const end = task.end + comment[0].length;
  faults.warn(
    { at: end - 2, end },
    words("YAML takes the rest of this line for a comment", "YAML 会把这一行的其余部分当成注释"),
    words("to keep it, put the whole text in quotes", "若要保留，请给整段文本加上引号"),
  );
}
