import { budgetOf } from "../core/ready.ts";
import type { Run } from "../core/run.ts";
import { dollars } from "./cost.ts";
import { type Localized, words } from "./words.ts";

/** Warns that the budget cannot be enforced, if the run has one and the cost of some calls is unknown. */
export function budgetWarnings(run: Run, hasUnpriced = run.unpriced > 0): Localized[] {
  const budget = budgetOf(run);
  if (budget === undefined || !hasUnpriced) return [];
  return [
    words(
      `The budget of ${dollars(budget)} cannot be kept: the cost of some calls is unknown, and they do not count towards it.`,
      `无法保证 ${dollars(budget)} 的预算：部分调用的费用未知，不计入预算。`,
    ),
  ];
}
