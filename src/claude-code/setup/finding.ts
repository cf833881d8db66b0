import { asWfeError } from "../../messages/error.ts";
import type { Words } from "../../messages/words.ts";

/** One line of `wfe doctor`. A `fault` stops something from working; a `warning` only may. */
export interface Finding {
  check: string;
  level: "ok" | "warning" | "fault";
  what: Words;
  cure?: Words;
}

export type Verdict = Omit<Finding, "check">;

/** Whatever a check throws is its finding. */
export async function checked(check: string, judge: () => Promise<Verdict[]> | Verdict[]): Promise<Finding[]> {
  try {
    return (await judge()).map((verdict) => ({ check, ...verdict }));
  } catch (error) {
    const { what, remedy } = asWfeError(error);
    return [{ check, level: "fault", what, cure: remedy }];
  }
}
