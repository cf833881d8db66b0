// The form for a question or an approval, and what the user's entries in it mean.
import type { ElicitRequestFormParams, ElicitResult } from "@modelcontextprotocol/sdk/types.js";
import { LIMITS } from "../core/limits.ts";
import type { OpenQuestion } from "../core/questions.ts";
import { oneLine, printable } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { languageOf } from "../runs/open.ts";
import { wholeResult } from "../store/large-result-files.ts";
import type { RunStore } from "../store/store.ts";

/** What the user entered: the answer to an agent's question, or the decision on an approval. */
export type FormAnswer = { id: string } & (
  | { answer: string }
  | { approved: boolean; comment: string; choice?: string }
);

type FormSchema = ElicitRequestFormParams["requestedSchema"];
type FormOption = [value: string, label: string];
type Translate = (en: string, zh: string) => string;

const labelOf = (choice: string): string => oneLine(choice, LIMITS.choiceCharacters);

/** The number keeps a choice apart from our own options, such as `reject`. Some clients show this value for the label. */
const optionValue = (choice: string, at: number): string => `${at + 1}. ${labelOf(choice)}`;

const optionsOf = (choices: string[]): FormOption[] =>
  choices.map((choice, at) => [optionValue(choice, at), labelOf(choice)]);

const pickOne = (title: string, options: FormOption[]) => ({
  type: "string" as const,
  title,
  enum: options.map(([value]) => value),
  enumNames: options.map(([, label]) => label),
});

function approvalSchema(choices: string[], say: Translate): FormSchema {
  const ways: FormOption[] = choices.length > 0 ? optionsOf(choices) : [["approve", say("Approve", "批准")]];
  return {
    type: "object",
    properties: {
      decision: pickOne(say("Decision", "决定"), [...ways, ["reject", say("Reject", "驳回")]]),
      comment: { type: "string", title: say("Comment", "意见") },
    },
    required: ["decision"],
  };
}

function questionSchema(choices: string[], say: Translate): FormSchema {
  const title = say("Answer", "答复");
  if (choices.length === 0)
    return { type: "object", properties: { answer: { type: "string", title, minLength: 1 } }, required: ["answer"] };
  return {
    type: "object",
    properties: {
      choice: pickOne(title, [
        ...optionsOf(choices),
        ["other", say("Something else (write it below)", "其他（请写在下面）")],
      ]),
      answer: { type: "string", title: say("In your own words", "补充或另行答复") },
    },
    required: ["choice"],
  };
}

/** Each form has a required field with no default, because some clients accept a form by themselves if it can stay empty. */
export function formOf(store: RunStore, { kind, step, text, choices }: OpenQuestion): ElicitRequestFormParams {
  const say: Translate = (en, zh) => words(en, zh)[languageOf(store)];
  const question = wholeResult(store.path, text).text.trim();
  // Claude Code shows three lines of a form's message at most.
  const mayBeCut = question.split("\n").length > 2 || question.length > 160;
  const hint = say(
    " (if cut short, dismiss this form and ask for the whole question)",
    "（若显示不全，请关闭本表单并索要问题全文）",
  );
  return {
    message: printable(`${store.run.template} · ${step}${mayBeCut ? hint : ""}\n${question}`),
    requestedSchema: (kind === "approval" ? approvalSchema : questionSchema)(choices, say),
  };
}

/** Returns undefined if the entries decide nothing. */
export function answerIn(
  { kind, step: id, choices }: OpenQuestion,
  { decision, comment = "", choice: picked, answer = "" }: NonNullable<ElicitResult["content"]>,
): FormAnswer | undefined {
  const choice = choices.find((each, at) => optionValue(each, at) === (kind === "approval" ? decision : picked));
  if (kind === "approval") return { id, approved: decision !== "reject", comment: String(comment), choice };
  const text = [choice, String(answer).trim()].filter(Boolean).join("\n");
  return text ? { id, answer: text } : undefined;
}
