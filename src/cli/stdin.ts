import { LIMITS } from "../core/limits.ts";
import { readUpTo } from "../files/streams.ts";
import { reportTooLarge } from "../store/results.ts";

/** The word as it is; `-` alone stands for all of stdin. */
export function textOrStdin(word: string | undefined): string | undefined {
  if (word !== "-") return word;
  const bytes = readUpTo(0, LIMITS.textBytes);
  if (bytes.length > LIMITS.textBytes) throw reportTooLarge();
  return bytes.toString();
}
