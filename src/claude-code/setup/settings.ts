// Our hooks in Claude Code's settings.json.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
// Its main build loads its parts in a way that cannot be bundled.
import { getNodeValue, type Node, type ParseError, parseTree } from "jsonc-parser/lib/esm/main.js";
import { WfeError } from "../../messages/error.ts";
import { oneLine, shellWord } from "../../messages/text.ts";
import { type Words, words } from "../../messages/words.ts";
import { inClaudeFolder, LAUNCHER, pluginFolder } from "../installation.ts";
import { append, member, remove } from "./json-edit.ts";
import { savedText } from "./saved-text.ts";

type Groups = Record<string, { matcher?: string; hooks: { command: string }[] }[]>;

export const claudeSettingsFile = (): string => inClaudeFolder("settings.json");

/** The plugin's hooks, with the installed launcher. */
function wantedHooks(): Groups {
  const text = readFileSync(join(pluginFolder(), "hooks/hooks.json"), "utf8");
  const command = `${shellWord(inClaudeFolder(LAUNCHER))} hook`;
  return JSON.parse(text, (key, value) => (key === "command" ? command : value)).hooks;
}

function unusable(text: string, offset: number, cause: Words): WfeError {
  const lines = text.slice(0, offset).split(/\r*\n|\r/);
  const place = `${claudeSettingsFile()}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  const near = oneLine(text.slice(offset), 30);
  return new WfeError(
    "claude-settings-invalid",
    words(`${place}  ${cause.en}${near && `, at: ${near}`}`, `${place}  ${cause.zh}${near && `，位置：${near}`}`),
    words("Nothing was changed. Correct the file, then try again.", "未做任何改动。请修正该文件后重试。"),
  );
}

function parse(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  if (errors[0] || !root) {
    const cause = words(
      "this is not valid JSON (which has no comments, trailing commas or full-width punctuation)",
      "不是合法的 JSON（不能有注释、多余的逗号或全角标点）",
    );
    throw unusable(text, errors[0]?.offset ?? 0, cause);
  }
  const odd = [root, member(root, "hooks")].find((node) => node && node.type !== "object");
  if (odd) throw unusable(text, odd.offset, words("an object, { … }, is needed here", "此处应为对象 { … }"));
  return root;
}

/** Each hook's command, with the nodes from the hook up to `hooks`. */
function hooksIn(root: Node): { event: string; command: string; hook: Node; group: Node; list: Node }[] {
  return (member(root, "hooks")?.children ?? []).flatMap(({ children: [key, list] = [] }) =>
    (list?.type === "array" ? (list.children ?? []) : []).flatMap((group) =>
      (member(group, "hooks")?.children ?? []).map((hook) => ({
        event: String(key?.value),
        command: String(member(hook, "command")?.value),
        hook,
        group,
        list: list as Node,
      })),
    ),
  );
}

const ourHooks = (root: Node): ReturnType<typeof hooksIn> =>
  hooksIn(root).filter(({ command }) => command.replaceAll(/['"]/g, "").endsWith(`${LAUNCHER} hook`));

function isUpToDate(root: Node): boolean {
  const found = ourHooks(root).map(({ event, group }) => JSON.stringify([event, getNodeValue(group)]));
  const wanted = Object.entries(wantedHooks()).map(([event, [group]]) => [event, group]);
  // Claude Code may reorder keys when it saves the file.
  return (
    found.length === wanted.length &&
    wanted.every((one) => found.some((other) => isDeepStrictEqual(one, JSON.parse(other))))
  );
}

/** Also removes each group, list and object that only our hook was in. */
function stripped(text: string): string {
  const root = parse(text);
  const [ours] = ourHooks(root);
  if (!ours) return text;
  const { hook, group, list } = ours;
  const hooks = member(root, "hooks") as Node;
  const shared = [hook, group, list].find((node) => ((node === list ? hooks : node.parent)?.children?.length ?? 0) > 1);
  return stripped(remove(text, shared ?? hooks));
}

function added(text: string, lineEnd: string, event: string, group: unknown): string {
  const root = parse(text);
  const hooks = member(root, "hooks");
  const list = member(hooks, event);
  if (list && list.type !== "array")
    throw unusable(text, list.offset, words("a list, [ … ], is needed here", "此处应为列表 [ … ]"));
  if (list) return append(text, list, lineEnd, group);
  return hooks
    ? append(text, hooks, lineEnd, [group], event)
    : append(text, root, lineEnd, { [event]: [group] }, "hooks");
}

const escapedToAscii = (text: string): string =>
  text.replace(/[^\0-\x7f]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** The file with our hooks in it; the same bytes where it has them. */
export function withHooks(bytes: Buffer = Buffer.alloc(0)): Buffer {
  const saved = savedText(bytes);
  let text = saved.text.trim() ? saved.text : `{}${saved.lineEnd}`;
  if (isUpToDate(parse(text))) return bytes;
  text = stripped(text);
  for (const [event, [group]] of Object.entries(wantedHooks())) text = added(text, saved.lineEnd, event, group);
  const path = JSON.stringify(shellWord(inClaudeFolder(LAUNCHER))).slice(1, -1);
  return saved.encode(saved.encoding === "bytes" ? text.replaceAll(path, () => escapedToAscii(path)) : text);
}

export function withoutHooks(bytes: Buffer): Buffer {
  const { text, encode } = savedText(bytes);
  return text.trim() ? encode(stripped(text)) : bytes;
}

export interface SettingsFacts {
  hooks: "current" | "outdated" | "missing";
  areHooksDisabled: boolean;
  hasPlugin: boolean;
  /** Of UTF-16, Claude Code reads only the little-endian form with its mark. */
  isUnreadable: boolean;
  /** The command of a SessionStart hook from the days of engine.py. */
  oldNotice: string | undefined;
}

export function settingsFacts(bytes: Buffer = Buffer.alloc(0)): SettingsFacts {
  const { text, encoding } = savedText(bytes);
  const root = parse(text.trim() ? text : "{}");
  const plugins = Object.entries(getNodeValue(member(root, "enabledPlugins") ?? parse("{}")) ?? {});
  return {
    hooks: isUpToDate(root) ? "current" : ourHooks(root).length > 0 ? "outdated" : "missing",
    areHooksDisabled: member(root, "disableAllHooks")?.value === true,
    hasPlugin: plugins.some(([name, isOn]) => name.startsWith("workflow-engine@") && isOn),
    isUnreadable: encoding === "utf16" && bytes[0] !== 0xff,
    oldNotice: hooksIn(root).find(({ event, command }) => event === "SessionStart" && /\bengine\.py\b/.test(command))
      ?.command,
  };
}
