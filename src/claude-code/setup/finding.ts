import { asWfeError } from "../../messages/error.ts";
import type { Localized } from "../../messages/words.ts";

/** One line of `wfe doctor`. A `fault` stops something from working; a `warning` only may. */
export interface DoctorFinding {
  check: string;
  level: "ok" | "warning" | "fault";
  what: Localized;
  cure?: Localized;
}

export type CheckResult = Omit<DoctorFinding, "check">;

/** Whatever a check throws is its finding. */
export async function checked(
  check: string,
  judge: () => Promise<CheckResult[]> | CheckResult[],
): Promise<DoctorFinding[]> {
  try {
    return (await judge()).map((verdict) => ({ check, ...verdict }));
  } catch (error) {
    const { what, remedy } = asWfeError(error);
    return [{ check, level: "fault", what, cure: remedy }];
  }
}
