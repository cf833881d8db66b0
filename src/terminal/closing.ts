// What is said once a run has come to rest: why, and the command to type next.
import type { Run } from "../core/run.ts";
import { statusOf } from "../core/status.ts";
import { reasonWords, wayOn } from "../messages/reasons.ts";
import { shellWord } from "../messages/text.ts";
import { type Words, words } from "../messages/words.ts";
import { runReference } from "../store/paths.ts";
import { hasDriver } from "./follow.ts";

/** Nothing for a run that is completed, or that goes on by itself. */
export function standingWords(path: string, run: Run): Words[] {
  const reference = runReference(path);
  if (statusOf(run) !== "running") return [reasonWords(run) ?? [], wayOn(run, reference) ?? []].flat();
  const resume = `wfe resume ${shellWord(reference)}`;
  const idle = words(
    `Nothing drives this run just now.\nGo on with: ${resume}`,
    `当前无人驱动该运行。\n继续：${resume}`,
  );
  return hasDriver(run) ? [] : [idle];
}
