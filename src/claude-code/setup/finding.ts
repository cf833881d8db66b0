import { asWfeError } from "../../messages/error.ts";
import type { Localized } from "../../messages/words.ts";

/** One line of `wfe doctor`. A `fault` stops something from working; a `warning` only may. */
export interface DoctorFinding {
  check: string;
  level: "ok" | "warning" | "fault";
  what: Localized;
  cure?: Localized;
}

export type DoctorCheckResult = Omit<DoctorFinding, "check">;

/** Runs one check of `wfe doctor`. If it throws, the error becomes a finding. */
export async function runCheck(
  check: string,
  run: () => Promise<DoctorCheckResult[]> | DoctorCheckResult[],
): Promise<DoctorFinding[]> {
  try {
    return (await run()).map((result) => ({ check, ...result }));
  } catch (error) {
    const { what, remedy } = asWfeError(error);
    return [{ check, level: "fault", what, cure: remedy }];
  }
}
