import { LIMITS } from "../core/limits.ts";
import { readUpTo } from "../files/streams.ts";
import { reportTooLarge } from "../store/results.ts";

/** Returns the argument itself, or all of stdin if the argument is `-`. */
export function textOrStdin(word: string | undefined): string | undefined {
  if (word !== "-") return word;
  const bytes = readUpTo(0, LIMITS.textBytes);
  if (bytes.length > LIMITS.textBytes) throw reportTooLarge();
  return bytes.toString();
}
