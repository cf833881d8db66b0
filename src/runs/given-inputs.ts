/** A run's inputs as a program gives them. */
export type GivenInputs = Record<string, string | number | boolean>;

export const inputsOf = (given: GivenInputs = {}): Map<string, string> =>
  new Map(Object.entries(given).map(([name, value]) => [name, String(value)]));
