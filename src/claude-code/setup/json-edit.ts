// Adds to and removes from JSON text, and leaves every other character where it is. jsonc-parser's own `modify` would
// reformat the neighbouring lines.
import type { Node } from "jsonc-parser";
import type { SavedText } from "./saved-text.ts";

const endOf = (node: Node): number => node.offset + node.length;

/** The value of a key in an object node. Of two equal keys the last counts, as in `JSON.parse`. */
export const member = (object: Node | undefined, key: string): Node | undefined =>
  object?.type === "object"
    ? object.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1]
    : undefined;

/** The indentation of the line in which a node starts. */
const indentOf = (text: string, { offset }: Node): string =>
  /^[ \t]*/.exec(text.slice(Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\r", offset)) + 1))?.[0] ?? "";

/** Serialises a value, with non-ASCII characters escaped if the file's encoding may not hold them. */
export function toJson(value: unknown, { encoding }: SavedText, indent = ""): string {
  const json = JSON.stringify(value, null, indent);
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return encoding === "bytes" ? json.replace(/[^\0-\x7f]/g, escaped) : json;
}

/** Adds an item to an array, or a `key` to an object, in the layout of the text around it. */
export function append(text: string, parent: Node, saved: SavedText, value: unknown, key?: string): string {
  const last = parent.children?.at(-1);
  const isOneLine = !/[\r\n]/.test(text.trim()) && text.trim() !== "{}";
  const unit = isOneLine ? "" : (/^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ");
  const outer = isOneLine ? "" : saved.lineEnd + indentOf(text, parent);
  const inner = outer + unit;
  const name = key === undefined ? "" : `${JSON.stringify(key)}:${isOneLine ? "" : " "}`;
  const added = inner + name + toJson(value, saved, unit).replaceAll("\n", inner);
  if (last) return `${text.slice(0, endOf(last))},${added}${text.slice(endOf(last))}`;
  return text.slice(0, parent.offset + 1) + added + outer + text.slice(endOf(parent) - 1);
}

/** Removes an item of an array, or the member of an object whose value this is. */
export function remove(text: string, value: Node): string {
  const node = value.parent?.type === "property" ? value.parent : value;
  const parent = node.parent as Node;
  const at = parent.children?.indexOf(node) ?? 0;
  const [before, after] = [parent.children?.[at - 1], parent.children?.[at + 1]];
  if (before) return text.slice(0, endOf(before)) + text.slice(endOf(node));
  if (after) return text.slice(0, node.offset) + text.slice(after.offset);
  return text.slice(0, parent.offset + 1) + text.slice(endOf(parent) - 1);
}
