// An open question or approval as the user reads it: its text, its choices, and the command that answers it.
import { choiceMeantBy, type OpenQuestion } from "../core/questions.ts";
import { oneLine, printable, quoted, shellWord } from "./escape-and-quote.ts";
import { joinWords, type Localized, words } from "./localization.ts";

const MAX_CHOICE_CHARS = 1000;
const MAX_APPROVAL_CHARS = 1200;

/** Beside the choices "4 spaces" and "2 spaces", the answer 2 must not count as a position. */
export const areNumbered = (choices: readonly string[]): boolean =>
  choices.length > 0 && !choices.some((choice) => /^\s*\d/.test(choice.normalize("NFKC")));

/** The choice that was shown under the number that the user has typed, if they typed one. */
export const choiceNumbered = (choices: readonly string[], typed: string): string | undefined =>
  areNumbered(choices) && /^\d+$/.test(typed.normalize("NFKC").trim()) ? choiceMeantBy(choices, typed) : undefined;

export function choiceLines(choices: readonly string[]): string[] {
  const numbered = areNumbered(choices);
  return choices.map((choice, at) => `${numbered ? `${at + 1}.` : "-"} ${oneLine(choice, MAX_CHOICE_CHARS)}`);
}

/** The choices, and the commands that answer this question and no later one. */
export function howToAnswerWords({ kind, step, serial, choices }: OpenQuestion, reference: string): Localized {
  const [name, id, flag] = [shellWord(reference), shellWord(step), `--question ${serial}`];
  const target = step.startsWith("-") ? `${name} ${flag} -- ${id}` : `${name} ${id} ${flag}`;
  const reject = words(`         or: wfe reject ${target} [comment]`, `驳回：wfe reject ${target} [意见]`);
  if (kind === "approval" && choices.length === 0) {
    const approve = words(`Answer with: wfe approve ${target} [comment]`, `批准：wfe approve ${target} [意见]`);
    return joinWords([approve, reject], "\n");
  }
  const anyText = areNumbered(choices) ? words("<number or text>", "<序号或内容>") : words("<text>", "<内容>");
  const value = kind === "approval" ? words("<choice>", "<选项>") : anyText;
  const answer = words(`Answer with: wfe answer ${target} ${value.en}`, `答复：wfe answer ${target} ${value.zh}`);
  const listed = choiceLines(choices).map((line) => words(`  ${line}`, `  ${line}`));
  return joinWords([...listed, answer, ...(kind === "approval" ? [reject] : [])], "\n");
}

/** `steps` are those that wait. An agent's question is given whole; an approval, which may quote a diff, is shortened. */
export function waitingWords({ kind, step, text: { text } }: OpenQuestion, steps = step): Localized {
  if (kind === "approval") {
    const start = quoted(text, MAX_APPROVAL_CHARS);
    return words(`Waiting for approval of ${steps}: ${start}`, `等待审批 ${steps}：${start}`);
  }
  // The indent keeps an agent's lines from passing for ours.
  const whole = printable(text)
    .trim()
    .replace(/\n(?=.)/g, "\n  ");
  return words(`Waiting for an answer to ${steps}: ${whole}`, `等待答复 ${steps}：${whole}`);
}

export const questionWords = (question: OpenQuestion, reference: string): Localized =>
  joinWords([waitingWords(question), howToAnswerWords(question, reference)], "\n");
