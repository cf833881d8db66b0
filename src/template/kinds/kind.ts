import type { CommonStep, Fillable, Step, Workflow } from "../../core/workflow.ts";
import { words } from "../../messages/words.ts";
import type { DEFAULTS } from "../defaults.ts";
import type { Faults } from "../faults.ts";
import { anything, described } from "../forms.ts";
import type { Fields, Values } from "../record.ts";
import type { Site } from "../references.ts";
import type { Text } from "../tree.ts";
import type { Variables } from "../variables.ts";

/** What there is to make a step with. */
export interface Making {
  /** What every kind has, already read. */
  common: CommonStep;
  site: Site;
  faults: Faults;
  variables: Variables;
  fillable(text: Text): Fillable;
  defaults: Values<typeof DEFAULTS> | undefined;
  /** The workflow that the step names, unless that is at fault. */
  nested: Workflow | undefined;
}

/** A kind of step, as templates write it. */
export interface Kind<F extends Fields = Fields> {
  /** A step is of this kind if it has this key. */
  key: string;
  /** That key, and the others that not every kind takes. */
  keys: F;
  /** Gives nothing where a fault has been reported. */
  make(written: Values<F>, making: Making): Step | undefined;
}

export const kind = <F extends Fields>(description: Kind<F>): Kind<F> => description;

export const OUTPUT_SCHEMA = described("A JSON Schema for the step's data.", {
  ...anything,
  schema: { type: "object" },
});

/** YAML drops `#12 and the rest` from unquoted text, and people rarely mean that as a comment. */
export function warnOfLostText(task: Text, faults: Faults): void {
  const comment = task.plain ? /^ +#[^\s#]/.exec(faults.text.slice(task.end, task.end + 4)) : null;
  if (!comment) return;
  const end = task.end + comment[0].length;
  faults.warn(
    { at: end - 2, end },
    words("YAML takes the rest of this line for a comment", "YAML 会把这一行的其余部分当成注释"),
    words("to keep it, put the whole text in quotes", "若要保留，请给整段文本加上引号"),
  );
}
