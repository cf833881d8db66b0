// Finds out which variables a loaded template reads. Costly values are prepared only for a template that reads them.
import type { Expression } from "../core/workflow.ts";
import { parseExpression } from "./parse.ts";

/** Every expression in a workflow or a part of one, those of nested workflows too. */
export function expressionsIn(part: unknown): Expression[] {
  if (typeof part !== "object" || part === null) return [];
  if ("source" in part && typeof part.source === "string") return [{ ...part, source: part.source }];
  return Object.entries(part).flatMap(([key, inner]) => (key === "outputSchema" ? [] : expressionsIn(inner)));
}

export function readsConversation({ source }: Expression): boolean {
  const read = parseExpression(source);
  return Array.isArray(read) && read.some(({ path: [name, field] }) => name === "run" && field === "conversation");
}

export const readsActivity = ({ source }: Expression): boolean => /\|\s*activity\b/.test(source);
