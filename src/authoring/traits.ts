// A step in a few words, the same in a plan, a drawing and a diagram.
import { gotoOf } from "../core/step.ts";
import type { FailureAction, Language, Step } from "../core/workflow.ts";
import { oneLine } from "../messages/text.ts";
import { type Localized, words } from "../messages/words.ts";

/** Text and how it looks in a terminal. */
export interface StyledText {
  text: string;
  style?: "bold" | "dim" | "red" | "green" | "yellow" | "magenta" | "cyan";
}

export const KINDS: Record<Step["kind"], { sign: string; style: StyledText["style"]; word: Localized }> = {
  agent: { sign: "●", style: "cyan", word: words("agent", "智能体") },
  command: { sign: "■", style: "green", word: words("command", "命令") },
  approval: { sign: "◆", style: "magenta", word: words("approval", "审批") },
  workflow: { sign: "◎", style: "bold", word: words("workflow", "工作流") },
};

export const ENDINGS: Record<FailureAction, Localized> = {
  pause: words("pause", "暂停"),
  skip: words("skip", "跳过"),
  abort: words("abort", "中止"),
};

export const endingOf = ({ onFailure }: Step): FailureAction =>
  typeof onFailure === "string" ? onFailure : onFailure.afterLoops;

/** Its kind, and who does it. */
export function doerOf(step: Step, language: Language): string {
  const name = step.kind === "agent" ? step.agent : step.kind === "workflow" ? step.workflow.name : undefined;
  return oneLine(`${KINDS[step.kind].word[language]} ${name ?? ""}`, 40);
}

/** Whether it runs, and how many times. */
export function conditionsOf({ when, forEach, maxParallel }: Step, language: Language): string[] {
  const [condition, list] = [when?.condition, forEach].map((each) => oneLine(each?.source ?? "", 80));
  return [
    forEach && words(`for each of ${list}`, `遍历 ${list}`),
    maxParallel ? words(`${maxParallel} at a time`, `每次 ${maxParallel} 个`) : undefined,
    when && words(`when ${condition}`, `当 ${condition}`),
  ].flatMap((trait) => trait?.[language] ?? []);
}

/** What follows a failure, in order. A plain abort goes without saying. */
export function policyOf(step: Step, language: Language): string[] {
  const [goto, ending, tries] = [gotoOf(step), endingOf(step), step.maxAttempts];
  const back = goto && `↩ ${oneLine(goto.goto, 40)} ×${goto.maxLoops}`;
  const before = [tries > 1 && words(`${tries} tries`, `尝试 ${tries} 次`)[language], back].filter(Boolean);
  const { en, zh } = ENDINGS[ending];
  const last = before.length > 0 ? words(`then ${en}`, `之后${zh}`) : words(`${en} on failure`, `失败则${zh}`);
  const all = ending === "abort" ? before : [...before, last[language]];
  return all.length > 0 ? [all.join(words(", ", "，")[language])] : [];
}
