// Gives variables their values. Hot commands come here, so a plain name loads no library.
import type { Expression, JsonValue, TemplateString } from "../core/workflow.ts";
import { WfeError } from "../messages/error.ts";
import { oneLine } from "../messages/text.ts";
import { type Localized, words } from "../messages/words.ts";
import { RUN_FIELDS, type Scope } from "./scope.ts";
import { isTrue, memberOf } from "./values.ts";

const MAX_CHARACTERS = 64 * 1024 * 1024;

function failed({ source }: Expression, cause: Localized): WfeError {
  const shown = oneLine(source);
  return new WfeError(
    "expression-failed",
    words(`{{ ${shown} }} has no value: ${cause.en}`, `无法求出 {{ ${shown} }} 的值：${cause.zh}`),
    words(
      "Correct the template, then take it up with: wfe resume --reload",
      "请修改模板，然后用 wfe resume --reload 继续。",
    ),
  );
}

async function follow([name = "", ...rest]: string[], scope: Scope): Promise<JsonValue> {
  const within = (value: JsonValue | undefined, path: string[]): JsonValue => path.reduce(memberOf, value ?? null);
  if (Object.hasOwn(scope.inputs, name)) return within(scope.inputs[name], rest);
  if (name === "today" || name === "loop" || name === "item" || name === "index") return within(scope[name], rest);
  const [second = "", ...deeper] = rest;
  if (name === "steps") return within({ ...scope.step(second) }, deeper);
  const field = RUN_FIELDS.find((known) => name === "run" && known === second);
  return field ? within(await scope.run(field), deeper) : null;
}

/** What is missing, such as the data of a skipped step, is `null`. */
export async function evaluate(expression: Expression, scope: Scope): Promise<JsonValue> {
  try {
    if (expression.path) return await follow(expression.path, scope);
    // No Liquid expression of ours starts like this: it is a list that was written out under `for_each`.
    if (expression.source.startsWith("[")) return JSON.parse(expression.source) as JsonValue;
    return await (await import("./liquid.ts")).interpret(expression.source, scope);
  } catch (error) {
    const text = oneLine(error instanceof Error ? error.message : String(error), 400);
    throw failed(expression, error instanceof WfeError ? error.what : words(text, text));
  }
}

export async function holds(condition: Expression, scope: Scope): Promise<boolean> {
  return isTrue(await evaluate(condition, scope));
}

/** One pass: text goes in as it is, lists and objects as JSON, and nothing for what is missing. */
export async function render(text: TemplateString, scope: Scope): Promise<string> {
  let filled = "";
  for (const part of text) {
    const value = typeof part === "string" ? part : ((await evaluate(part, scope)) ?? "");
    filled += typeof value === "string" ? value : JSON.stringify(value);
    if (filled.length > MAX_CHARACTERS && typeof part !== "string") {
      throw failed(part, words("the text grows past the limit of 64 MiB", "文本超过了 64 MiB 的上限"));
    }
  }
  return filled;
}
