// The recent text of the Claude Code conversation whose Bash tool called this process, for `run.conversation`.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Language } from "../core/workflow.ts";
import { claudeFolder } from "../files/paths.ts";
import { readFileTail } from "../files/streams.ts";
import { printable } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { mask, secretsIn } from "../secrets/mask.ts";
import { parseJson } from "../steps/check-output-data.ts";

/** How much of the transcript's end is read. The limit is high because most of it is tool output and images. */
const MAX_TRANSCRIPT_BYTES = 32 * 2 ** 20;
/** An agent can read this much with one call of its tool, in Chinese too. */
const MAX_TEXT_BYTES = 48 * 1024;
/** Longer messages are shortened, so that one pasted log does not push out all the rest. */
const MAX_MESSAGE_CHARACTERS = 6000;

const HEADINGS = { user: words("## User", "## 用户"), assistant: words("## Claude", "## Claude") };
const GAP = words("[… shortened]", "[……已节略]");
const EARLIER = words("[Earlier messages are left out.]", "[更早的消息已略去。]");

/** The fields that wfe reads from a transcript's line. The format is private to Claude Code, so any may be missing. */
interface TranscriptEntry {
  type?: string;
  isMeta?: boolean;
  isSidechain?: boolean;
  isCompactSummary?: boolean;
  isApiErrorMessage?: boolean;
  origin?: { kind?: string };
  message?: { content?: unknown };
  attachment?: Pick<TranscriptEntry, "type" | "isMeta" | "origin"> & { commandMode?: string; prompt?: unknown };
}

/** Searches every project's folder for the transcript of the session whose id Claude Code passes to its commands. */
function transcriptFile(): string | undefined {
  const [id = "", projects] = [process.env.CLAUDE_CODE_SESSION_ID, join(claudeFolder(), "projects")];
  if (!/^[\w-]+$/.test(id) || !existsSync(projects)) return undefined;
  return readdirSync(projects)
    .map((project) => join(projects, project, `${id}.jsonl`))
    .find(existsSync);
}

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((block) => (block?.type === "text" ? block.text : [])).join("\n");
}

/** What the user typed. Claude Code also stores commands, their output and reminders as user messages, in tags. */
function asTyped(text: string): string {
  const tagged = (tag: string): string | undefined => new RegExp(`<${tag}>(.*?)</${tag}>`, "s").exec(text)?.[1];
  if (/^<(?:local-command-|bash-std|task-notification)/.test(text)) return "";
  if (text.startsWith("<command-")) return `${tagged("command-name") ?? ""} ${tagged("command-args") ?? ""}`;
  if (text.startsWith("<bash-input>")) return `! ${tagged("bash-input") ?? ""}`;
  return text.replace(/<system-reminder>.*?(?:<\/system-reminder>|$)/gs, "");
}

function messageIn(entry: TranscriptEntry): { role: keyof typeof HEADINGS; text: string } | undefined {
  const { type, attachment, message } = entry;
  const { isMeta, origin } = attachment ?? entry;
  if (isMeta || entry.isSidechain || entry.isCompactSummary || entry.isApiErrorMessage) return undefined;
  if (type === "assistant") return { role: "assistant", text: textOf(message?.content) };
  if ((origin?.kind ?? "human") !== "human") return undefined;
  // A message that the user types while Claude is working is stored as a queued command.
  const isQueued = attachment?.type === "queued_command" && (attachment.commandMode ?? "prompt") === "prompt";
  if (type !== "user" && !isQueued) return undefined;
  return { role: "user", text: asTyped(textOf(isQueued ? attachment.prompt : message?.content)) };
}

function shortened(text: string, language: Language): string {
  if (text.length <= MAX_MESSAGE_CHARACTERS) return text;
  const half = MAX_MESSAGE_CHARACTERS / 2;
  return `${text.slice(0, half)}\n${GAP[language]}\n${text.slice(-half)}`;
}

/** What the user and Claude said last, as Markdown with secrets masked. Empty outside Claude Code. */
export function recentConversation(language: Language): string {
  const file = transcriptFile();
  const lines = (file && readFileTail(file, MAX_TRANSCRIPT_BYTES)?.bytes.toString().split("\n")) || [];
  const secrets = secretsIn(process.env);
  const sections: string[] = [];
  let size = 0;
  for (const line of lines.reverse()) {
    // The first line may be cut off, and the last may be half written.
    const message = messageIn((parseJson(line) ?? {}) as TranscriptEntry);
    // Mask before shortening, because half a secret would not be recognised.
    const text = mask(printable(message?.text ?? ""), secrets).trim();
    if (!message || !text) continue;
    const section = `${HEADINGS[message.role][language]}\n\n${shortened(text, language)}\n`;
    size += Buffer.byteLength(section);
    if (size > MAX_TEXT_BYTES) return [`${EARLIER[language]}\n`, ...sections].join("\n");
    sections.unshift(section);
  }
  return sections.join("\n");
}
