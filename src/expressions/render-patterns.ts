// Renders the patterns of `writes` and `protect`.
import type { TemplateString } from "../core/workflow.ts";
import { evaluate, render } from "./render.ts";
import type { ExpressionScope } from "./scope.ts";

async function textsOf(entry: TemplateString, scope: ExpressionScope): Promise<string[]> {
  const [only, ...rest] = entry;
  const value = only === undefined || typeof only === "string" || rest.length > 0 ? null : await evaluate(only, scope);
  return Array.isArray(value) ? value.filter((each) => typeof each === "string") : [await render(entry, scope)];
}

/**
 * An entry may give several patterns: as a variable that holds a list, or as several lines. Blank ones are dropped.
 * `edit` gets each text before it is split into lines.
 */
export async function renderPatterns(
  entries: TemplateString[],
  scope: ExpressionScope,
  edit = (text: string): string => text,
): Promise<string[]> {
  const texts: string[] = [];
  for (const entry of entries) texts.push(...(await textsOf(entry, scope)));
  return texts
    .flatMap((text) =>
      edit(text)
        .split("\n")
        .map((line) => line.trim()),
    )
    .filter(Boolean);
}
