import { WfeError } from "../messages/error.ts";
import { oneLine } from "../messages/text.ts";
import { words } from "../messages/words.ts";

/** The typed word, if it is one of those allowed in the place called `name`. */
export function oneOf<T extends string>(allowed: readonly T[], typed: string | undefined, name: string): T {
  const found = allowed.find((word) => word === typed);
  if (found) return found;
  const shown = oneLine(typed ?? "", 60);
  throw new WfeError(
    "usage",
    words(`${name} cannot be "${shown}".`, `${name} 不能是「${shown}」。`),
    words(`Use one of: ${allowed.join(", ")}`, `可用的值：${allowed.join("、")}`),
  );
}
