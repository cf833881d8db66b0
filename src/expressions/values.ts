import type { JsonValue } from "../core/workflow.ts";

/** Inputs and results are always text, so in a condition the texts `false` and `[]` are false too. */
export function isTrue(value: unknown): boolean {
  if (typeof value === "string") return !/^(false|\[\s*\])?$/i.test(value.trim());
  return Array.isArray(value) ? value.length > 0 : value !== false && value !== null && value !== undefined;
}

/** Reads `value.key` as Liquid does, with `size`, `first` and `last`. Inherited properties are never read. */
export function memberOf(value: JsonValue, key: string): JsonValue {
  if (typeof value === "string")
    return key === "size" ? value.length : /^\d+$/.test(key) ? (value[Number(key)] ?? null) : null;
  if (Array.isArray(value)) {
    if (key === "size") return value.length;
    const index = key === "first" ? "0" : key === "last" ? "-1" : key;
    return /^-?\d+$/.test(index) ? (value.at(Number(index)) ?? null) : null;
  }
  if (value === null || typeof value !== "object") return null;
  if (Object.hasOwn(value, key)) return value[key] ?? null;
  return key === "size" ? Object.keys(value).length : null;
}
