// Finds out which variables a loaded template reads. Costly values are prepared only for a template that reads them.
import type { Expression } from "../core/workflow.ts";
import { parseExpression } from "./parse.ts";

export function readsConversation({ source }: Expression): boolean {
  const read = parseExpression(source);
  return Array.isArray(read) && read.some(({ path: [name, field] }) => name === "run" && field === "conversation");
}

export const readsActivity = ({ source }: Expression): boolean => /\|\s*activity\b/.test(source);
