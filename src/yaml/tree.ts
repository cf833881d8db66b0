// The tree of a YAML file, with its aliases and merges resolved. Every scalar stays the text that was typed, because
// only the schema of its key knows whether `no` or `007` is text, a boolean or a number.
import type { JsonValue } from "../core/workflow.ts";
import type { SourceSpan } from "../messages/source-problem.ts";

export type { SourceSpan };

interface YamlValue extends SourceSpan {
  /** Set if the value has a YAML anchor. The keys under which its aliases stand. */
  aliasedUnder?: Set<string>;
}

export interface YamlScalar extends YamlValue {
  kind: "text";
  text: string;
  /** Whether the text may stand for a number, a boolean or null: it is unquoted, or has a tag such as `!!int`. */
  plain: boolean;
}

interface YamlList extends YamlValue {
  kind: "list";
  items: YamlNode[];
}

export interface YamlEntry {
  key: YamlScalar;
  value: YamlNode;
  /** Whether the value has a YAML anchor, so that an unknown key may exist only to hold that value. */
  anchored: boolean;
}

export interface YamlMapping extends YamlValue {
  kind: "mapping";
  entries: Map<string, YamlEntry>;
}

export type YamlNode = YamlScalar | YamlList | YamlMapping;

export const isEmpty = (node: YamlNode): boolean =>
  node.kind === "text" && node.plain && /^(|~|null|Null|NULL)$/.test(node.text);

/** Converts a node to JSON by YAML 1.2's rules, so that `enum: [yes, no]` holds two strings. */
export function toJson(node: YamlNode): JsonValue {
  if (node.kind === "list") return node.items.map(toJson);
  if (node.kind === "mapping") {
    return Object.fromEntries([...node.entries].map(([key, { value }]) => [key, toJson(value)]));
  }
  if (!node.plain) return node.text;
  if (isEmpty(node)) return null;
  if (/^(true|false)$/i.test(node.text)) return node.text.toLowerCase() === "true";
  return /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d{1,2})?$/i.test(node.text) ? Number(node.text) : node.text;
}

/** The deepest node that exists on a path of keys and indexes. */
export function nodeAt(node: YamlNode, [key, ...rest]: readonly string[]): YamlNode {
  if (key === undefined || node.kind === "text") return node;
  const next = node.kind === "list" ? node.items[Number(key)] : node.entries.get(key)?.value;
  return next ? nodeAt(next, rest) : node;
}
