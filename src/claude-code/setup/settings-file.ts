// A settings file of Claude Code, open for editing. Unlike jsonc-parser's `modify`, an edit reformats no other text.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
// jsonc-parser's default (UMD) build cannot be bundled, so this imports its ES module build.
import { type Node, type ParseError, parseTree } from "jsonc-parser/lib/esm/main.js";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { inClaudeFolder } from "../installed-paths.ts";
import { projectOf } from "../project-runs.ts";
import type { ManifestEntry, SettingsAddition } from "./manifest.ts";
import { bytesOf, type FileTextWithEncoding, savedText } from "./symlink-aware-files.ts";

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
function toJson(value: unknown, { encoding }: FileTextWithEncoding, indent = ""): string {
  const json = JSON.stringify(value, null, indent);
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return encoding === "bytes" ? json.replace(/[^\0-\x7f]/g, escaped) : json;
}

/** Adds an item to an array, or a `key` to an object, in the layout of the text around it. */
function append(text: string, parent: Node, saved: FileTextWithEncoding, value: unknown, key?: string): string {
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

export const claudeSettingsFile = (): string => inClaudeFolder("settings.json");

/**
 * The settings files of the current folder, and of its repository's root if that differs. Claude Code, started here,
 * reads the user's file, the first `shared` and each `local`. A later file overrides an earlier one.
 */
export const projectSettingsFiles = (): { shared: string; local: string }[] =>
  [...new Set([process.cwd(), projectOf(process.cwd())])].map((folder) => ({
    shared: join(folder, ".claude/settings.json"),
    local: join(folder, ".claude/settings.local.json"),
  }));

const WRONG_TYPE = {
  object: words("an object, { … }, is needed here", "此处应为对象 { … }"),
  array: words("a list, [ … ], is needed here", "此处应为列表 [ … ]"),
  string: words('a string, "…", is needed here', '此处应为字符串 "…"'),
};

export class SettingsFileEditor {
  readonly path: string;
  readonly saved: FileTextWithEncoding;
  /** The additions that the manifest must record, because nothing in the file shows that wfe made them. */
  added: SettingsAddition[];
  text: string;
  readonly #savedBytes: Buffer;
  readonly #savedJson: string;

  /** A file that is missing or blank reads as `{}`. */
  constructor(path: string, added: SettingsAddition[] = []) {
    this.path = path;
    this.added = [...added];
    this.#savedBytes = bytesOf(path) ?? Buffer.alloc(0);
    this.saved = savedText(this.#savedBytes);
    this.#savedJson = this.saved.text.trim() ? this.saved.text : `{}${this.saved.lineEnd}`;
    this.text = this.#savedJson;
  }

  /** Opens a settings file, with the additions that the manifest records for it. */
  static recordedIn(manifest: ManifestEntry[], path: string): SettingsFileEditor {
    return new SettingsFileEditor(path, manifest.find((entry) => entry.path === path)?.added);
  }

  get isChanged(): boolean {
    return this.text !== this.#savedJson;
  }

  get bytes(): Buffer {
    return this.isChanged ? this.saved.encode(this.text) : this.#savedBytes;
  }

  fault(offset: number, { en, zh }: Localized): WfeError {
    const lines = this.text.slice(0, offset).split(/\r*\n|\r/);
    const location = `${this.path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
    const near = oneLine(this.text.slice(offset), 30);
    return new WfeError(
      "claude-settings-invalid",
      words(`${location}  ${en}${near && `, at: ${near}`}`, `${location}  ${zh}${near && `，位置：${near}`}`),
      words("Nothing was changed. Correct the file, then try again.", "未做任何改动。请修正该文件后重试。"),
    );
  }

  #root(): Node {
    const errors: ParseError[] = [];
    const root = parseTree(this.text, errors, { disallowComments: true });
    if (root && !errors[0]) return root;
    const cause = words(
      "this is not valid JSON (which has no comments, trailing commas or full-width punctuation)",
      "不是合法的 JSON（不能有注释、多余的逗号或全角标点）",
    );
    throw this.fault(errors[0]?.offset ?? 0, cause);
  }

  find(keys: string[]): Node | undefined {
    return keys.reduce(member, this.#root());
  }

  /** Like `find`, but throws if the node has another type, or if one of its ancestors is not an object. */
  findTyped(keys: string[], type: keyof typeof WRONG_TYPE): Node | undefined {
    if (keys.length > 0) this.findTyped(keys.slice(0, -1), "object");
    const node = this.find(keys);
    if (node && node.type !== type) throw this.fault(node.offset, WRONG_TYPE[type]);
    return node;
  }

  read(node: Node | undefined): unknown {
    return node && JSON.parse(this.text.slice(node.offset, endOf(node)));
  }

  /** The items of the list at these keys; none where there is no list. */
  list(keys: string[]): unknown[] {
    const value = this.read(this.find(keys));
    return Array.isArray(value) ? value : [];
  }

  /** Escapes text for use between the quotes of a JSON string in this file. */
  escape(text: string): string {
    return toJson(text, this.saved).slice(1, -1);
  }

  replace({ offset, length }: Node, json: string): void {
    this.text = this.text.slice(0, offset) + json + this.text.slice(offset + length);
  }

  /** Sets a missing key, or with `as: "item"` appends to the list at that key. Returns what `revert` needs. */
  add(keys: string[], value: unknown, as: SettingsAddition["as"]): SettingsAddition {
    const missing = keys.findIndex((_, at) => !this.find(keys.slice(0, at + 1)));
    const existing = missing < 0 ? keys.length : missing;
    const [key, ...inner] = keys.slice(existing);
    const parent = this.findTyped(keys.slice(0, existing), key === undefined ? "array" : "object") as Node;
    const leaf = as === "item" && key !== undefined ? [value] : value;
    const nested = inner.reduceRight((content, name) => ({ [name]: content }), leaf);
    this.text = append(this.text, parent, this.saved, nested, key);
    return { keys, value, as, existing };
  }

  /** The node that was added, unless the user has changed or removed it since. */
  findAdded({ keys, value, as }: SettingsAddition): Node | undefined {
    const candidates = as === "item" ? this.find(keys)?.children : [this.find(keys)];
    return candidates?.findLast((node) => isDeepStrictEqual(this.read(node), value));
  }

  /** Removes an addition, and each list and object that was created for it and is now empty. */
  revert(addition: SettingsAddition): void {
    const node = this.findAdded(addition);
    this.added = this.added.filter((other) => other !== addition);
    if (!node) return;
    this.text = remove(this.text, node);
    for (let depth = addition.keys.length; depth > addition.existing; depth--) {
      const container = this.find(addition.keys.slice(0, depth));
      if (container?.children?.length === 0) this.text = remove(this.text, container);
    }
  }
}
