// How an expression sees the stored values that hold secrets: inputs, items and results.
import type { StepResult } from "../core/attempt-result.ts";
import { words } from "../messages/localization.ts";
import { maskSealed, requireSecret, unseal } from "../secrets/seal.ts";
import { editResult, sealedResult, wholeResult } from "../store/large-result-files.ts";
import type { RunContext } from "../store/run-context.ts";
import { warnOnce } from "../store/warn-once.ts";

/**
 * `required`: the real values, for commands and conditions. Reading one whose secret is not set throws.
 * `real`: the same, but such a secret keeps its placeholder. `sealed`: every secret does.
 * `masked`: `***`, for a person. `brief`: the same for an agent, which the user is warned of.
 */
export type SecretForm = "required" | "real" | "sealed" | "masked" | "brief";

/** An agent that is told to open `notes/***.md` may do the wrong work and still complete. Said once for each variable. */
export function warnOfMaskedBrief(context: RunContext, variables: readonly string[] = []): void {
  for (const variable of variables) {
    warnOnce(
      context,
      words(
        `A brief has *** in place of the value of ${variable}, which counts as a secret. An agent that needs it must read it from its environment. If it is no secret, rename the variable or unset it.`,
        `任务书中 ${variable} 的值被换成了 ***，因为它被视为机密。智能体若需要它，须从环境变量中读取。若它并非机密，请给该变量改名，或取消设置。`,
      ),
    );
  }
}

/** Reads stored values in one form, and notes the variables whose secrets it did not fill in. */
export class StoredValueReader {
  readonly #context: RunContext;
  readonly #form: SecretForm;
  readonly #leftOut = new Set<string>();

  constructor(context: RunContext, form: SecretForm) {
    this.#context = context;
    this.#form = form;
  }

  get #isMasked(): boolean {
    return this.#form === "masked" || this.#form === "brief";
  }

  readonly text = (sealed: string): string =>
    this.#form === "sealed"
      ? sealed
      : (this.#isMasked ? maskSealed : unseal)(sealed, (name) => this.#leftOut.add(name));

  result(result: StepResult): StepResult {
    const sealed = this.#isMasked ? undefined : sealedResult(this.#context.path, result);
    if (sealed) return editResult(sealed, this.text);
    for (const variable of result.sealed?.variables ?? []) this.#leftOut.add(variable);
    return wholeResult(this.#context.path, result);
  }

  /** Makes these fields throw or warn when an expression reads them, if a secret was left out of what has been read. */
  guard<T extends object>(values: T, fields: (keyof T)[]): T {
    const variables = [...this.#leftOut];
    this.#leftOut.clear();
    for (const field of variables.length > 0 ? fields.filter((each) => each in values) : []) {
      const value = values[field];
      const get = (): unknown => {
        if (this.#form === "required") variables.forEach(requireSecret);
        if (this.#form === "brief") warnOfMaskedBrief(this.#context, variables);
        return value;
      };
      Object.defineProperty(values, field, { get });
    }
    return values;
  }
}
