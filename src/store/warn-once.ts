import type { Localized } from "../messages/localization.ts";
import type { RunContext } from "./run-context.ts";

const given = new Set<string>();

/** For a warning that every retry, round or instance would repeat. `about` is what makes two warnings the same. */
export function warnOnce(context: Pick<RunContext, "path" | "warn">, message: Localized, about = message.en): void {
  const key = `${context.path}\0${about}`;
  if (given.has(key)) return;
  given.add(key);
  context.warn(message);
}
