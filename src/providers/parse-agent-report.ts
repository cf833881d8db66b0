// Finds and validates the report, `{outcome, summary, data, choices}`, with which an agent ends its answer.
import { LIMITS } from "../core/limits.ts";
import type { CostAndTokenUsage } from "../core/token-usage.ts";
import type { AgentStepReport, JsonValue } from "../core/workflow.ts";
import { withoutEscapeSequences } from "../messages/escape-and-quote.ts";
import { amountOf, fieldsOf, tokensOf } from "./agent-output.ts";
import { parseKeepingDigits } from "./long-numbers.ts";

/** The parts of a report's JSON Schema that every provider words alike. */
export const REPORT_FIELDS = {
  outcome: { type: "string", enum: ["completed", "rejected", "failed", "question"] },
  summary: {
    type: "string",
    description: 'The result in full: later steps see nothing else of your answer. With "question", the question.',
  },
  choices: {
    type: "array",
    items: { type: "string" },
    description: 'Only with "question": a few short answers for the user to pick from, if there are obvious ones.',
  },
} satisfies Record<string, JsonValue>;

/** Data that is nested deeper would overflow the stack when it is stored. */
const MAX_DEPTH = 200;

export function isShallow(value: unknown, depth = 0): boolean {
  if (value === null || typeof value !== "object") return true;
  return depth < MAX_DEPTH && Object.values(value).every((inner) => isShallow(inner, depth + 1));
}

/** JSON never holds a raw control character, so a program's colours and the like can go without changing a value. */
const withoutTerminalCodes = (text: string): string =>
  // biome-ignore lint/suspicious/noControlCharactersInRegex: removing them is the point
  withoutEscapeSequences(text).replace(/^\ufeff|[\u0000-\u0008\u000b\u000c\u000e-\u001f]/g, "");

/** Parses what a program or an agent wrote. Undefined if it is not JSON. */
export function parseOutput(text: string): JsonValue | undefined {
  try {
    return parseKeepingDigits(withoutTerminalCodes(text));
  } catch {
    return undefined;
  }
}

/** A question's choices are only suggestions, so those that cannot be shown are left out and the question still stands. */
function choicesIn(value: JsonValue | undefined): string[] | undefined {
  const texts = (Array.isArray(value) ? value : []).flatMap((each) =>
    each === null || typeof each === "object" ? [] : String(each).trim(),
  );
  const choices = [...new Set(texts)].filter((text) => text && text.length <= LIMITS.choiceCharacters);
  return choices.length > 0 ? choices.slice(0, LIMITS.choices) : undefined;
}

/** Returns the value as a report, without extra keys, or undefined if it is not one. */
export function asReport(value: unknown): AgentStepReport | undefined {
  if (value === null || typeof value !== "object") return undefined;
  const { outcome, summary, data, choices } = value as Record<string, JsonValue | undefined>;
  if (typeof summary !== "string" || !isShallow(data)) return undefined;
  if (outcome === "question") return summary.trim() ? { outcome, summary, choices: choicesIn(choices) } : undefined;
  if (outcome !== "completed" && outcome !== "rejected" && outcome !== "failed") return undefined;
  return data === undefined ? { outcome, summary } : { outcome, summary, data };
}

function withoutClosingFence(text: string): string {
  const trimmed = text.trimEnd();
  let end = trimmed.length;
  while (trimmed[end - 1] === "`" || trimmed[end - 1] === "~") end--;
  return trimmed.slice(0, end).trimEnd();
}

/** The index of the `{` that opens the text's final object, or -1. Scanning backwards skips braces in prose. */
function openingBrace(text: string): number {
  let depth = 0;
  let inString = false;
  for (let at = text.length - 1; at >= 0; at--) {
    const character = text[at];
    if (character === '"') {
      const quote = at;
      while (text[at - 1] === "\\") at--;
      if ((quote - at) % 2 === 0) inString = !inString;
    } else if (!inString && character === "}") depth++;
    else if (!inString && character === "{" && --depth === 0) return at;
  }
  return -1;
}

/** The report at the very end of an answer, bare or in a code fence. One that more text follows is ignored. */
export function findReport(text: string): (AgentStepReport & CostAndTokenUsage) | undefined {
  const body = withoutClosingFence(withoutTerminalCodes(text));
  const start = body.endsWith("}") ? openingBrace(body) : -1;
  // An object after `"key":` is part of a larger object that was cut short.
  if (start < 0 || body.slice(0, start).trimEnd().endsWith('":')) return undefined;
  const value = fieldsOf(parseOutput(body.slice(start)));
  const report = asReport(value);
  const [costUsd, tokens] = [amountOf(value.cost_usd), tokensOf(value.tokens)];
  return report && { ...report, ...(costUsd !== undefined && { costUsd }), ...(tokens && { tokens }) };
}
