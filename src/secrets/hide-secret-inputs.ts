// Seals and unseals named values: the inputs of a run or a nested workflow, and a workflow step's `env`.
import { sealer, secretHider, unseal } from "./seal.ts";

type NamedValues = Record<string, string>;

const mapValues = (values: NamedValues, edit: (value: string) => string): NamedValues =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, edit(value)]));

export const sealValues = (values: NamedValues): NamedValues => mapValues(values, sealer());

/** Like `sealValues`, for values that may be stored ones that a user has edited: their placeholders stay in force. */
export const hideSecrets = (values: NamedValues): NamedValues => mapValues(values, secretHider());

/** Use it on sealed values alone: an agent's text must not be able to ask for a secret. */
export const revealSecrets = (values: NamedValues, onMissing?: (variable: string) => void): NamedValues =>
  mapValues(values, (value) => unseal(value, onMissing));

/** The variables that these values need and this environment lacks. */
export function missingSecrets(values: NamedValues): Set<string> {
  const missing = new Set<string>();
  revealSecrets(values, (variable) => missing.add(variable));
  return missing;
}
