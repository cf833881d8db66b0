import { realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { LIMITS } from "../../core/limits.ts";
import { readText } from "../../files/decode.ts";
import { expandTilde } from "../../files/paths.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { EXIT, systemCode, WfeError } from "../../messages/wfe-error.ts";
import { findReport } from "../../providers/parse-agent-report.ts";
import { earliestStartOf } from "../../runs/earliest-start.ts";
import { readRun } from "../../store/load-run.ts";
import { reportOnStdin } from "../argument-and-stdin-readers.ts";
import type { CliCommand, ParsedFlags } from "../command-types.ts";

const NOTE_END = /\.md(?!\w)/g;
/** Punctuation at the start of a text, such as Markdown's `**` and quotation marks. */
const LEADING_PUNCTUATION = /^[^\p{L}\p{N}]+/u;
const CLAUSE_END = /[,;.\n，；。]/;
/** How many mentions of `.md` are tried, and how many characters before each a path may begin. */
const MAX_MENTIONS = 200;
const MAX_PATH = 400;
/** File times come from a coarser clock than `Date.now()`, and can lag behind it. */
const FILE_CLOCK_LAG_MS = 10;

function usedOutsideVerify(): WfeError {
  return new WfeError(
    "usage",
    words("wfe noted checks a step's report, and got none.", "wfe noted 用于检查步骤的报告，但没有收到报告。"),
    words("Give the step this key: verify: [wfe, noted]", "请在步骤中写上：verify: [wfe, noted]"),
  );
}

/** Reads the report's summary. If that is an agent's whole answer, passed to `update`, the report in it counts too. */
function summaryOnStdin(): string {
  const report = findReport(reportOnStdin());
  if (!report) throw usedOutsideVerify();
  const inner = findReport(report.summary)?.summary;
  return inner ? `${inner}\n${report.summary}` : report.summary;
}

/** A path can hold spaces, and Chinese puts none around it, so every possible start of a path is tried. */
function* possiblePaths(summary: string): Generator<string> {
  for (const { index } of [...summary.matchAll(NOTE_END)].slice(0, MAX_MENTIONS)) {
    const line = /.*$/.exec(summary.slice(Math.max(0, index - MAX_PATH), index))?.[0] ?? "";
    for (let at = 0; at < line.length; at++) if (!/[\w/-]/.test(line[at - 1] ?? "")) yield `${line.slice(at)}.md`;
  }
}

function earliestStart(): number {
  const { WFE_RUN: path, WFE_STEP: step = "" } = process.env;
  if (!path) throw usedOutsideVerify();
  return earliestStartOf(readRun(path), step) - FILE_CLOCK_LAG_MS;
}

/** Returns a test of whether a path names a note in `folder` that mentions `required` and is newer than `since`. */
function noteTest(folder: string, required: string, since: number): (named: string) => boolean {
  const folders = [folder, realpathSync(folder)].map((each) => join(each, "/"));
  return (named) => {
    const path = resolve(folder, expandTilde(named));
    const within = folders.find((each) => path.startsWith(each));
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!within || !stats?.isFile() || stats.size === 0 || stats.mtimeMs < since) return false;
      return path.slice(within.length).includes(required) || readText(path, LIMITS.textBytes).includes(required);
    } catch (error) {
      if (error instanceof WfeError || systemCode(error)) return false;
      throw error;
    }
  };
}

function needsNoNote(summary: string, flags: ParsedFlags): boolean {
  const [text, excuse] = [summary.trim().toLowerCase(), flags.text("unless")?.toLowerCase()];
  const stripped = text.replace(LEADING_PUNCTUATION, "");
  if (excuse && [text, stripped].some((each) => each.startsWith(excuse))) return true;
  // Only the first clause can excuse. Later the words may mean something else, as in "Saved two; nothing else".
  const [firstClause = ""] = stripped.split(CLAUSE_END);
  return text.search(NOTE_END) < 0 && (flags.has("optional") || Boolean(excuse && firstClause.includes(excuse)));
}

function noNote(folder: string, flags: ParsedFlags): Localized {
  const [required, excuse] = [flags.text("with"), flags.text("unless")];
  const traits = [flags.has("new") && "was written in this step", required && `mentions "${required}"`].filter(Boolean);
  const traitsZh = [flags.has("new") && "在本步骤中写过", required && `带有「${required}」`].filter(Boolean);
  return words(
    `The summary names no note in ${folder} that ${traits.join(" and ") || "exists"}. Write the note, and give its path, with .md, in the summary.${excuse ? ` If there is rightly none to write, begin the summary with "${excuse}".` : ""}`,
    `总结没有指向 ${folder} 中任何一篇${traitsZh.join("且") || "真实存在"}的笔记。请写好笔记，并在总结里给出它的路径（含 .md）。${excuse ? `确实不需要写的话，总结请以「${excuse}」开头。` : ""}`,
  );
}

export const command: CliCommand = {
  group: "author",
  usage: "[folder]",
  summary: words(
    "As a step's verify: its summary names a Markdown note that exists",
    "用作步骤的 verify：确认总结里给出的 Markdown 笔记真实存在",
  ),
  example: 'verify: [wfe, noted, "{{ run.home }}", "--with={{ today }}"]',
  flags: {
    with: { value: "<text>", help: words("The note's path or text must hold this", "笔记的路径或正文须含有该文本") },
    new: { help: words("The note must have been written in this step", "笔记须在本步骤中写过") },
    unless: { value: "<words>", help: words("A summary that begins so needs no note", "以此开头的总结不需要笔记") },
    optional: { help: words("A summary that names no note passes too", "总结没有提到笔记时也通过") },
  },
  run({ args: [typed = "."], flags, out }) {
    const [summary, folder] = [summaryOnStdin(), resolve(expandTilde(typed))];
    if (needsNoNote(summary, flags)) return EXIT.done;
    const isNote = noteTest(folder, flags.text("with") ?? "", flags.has("new") ? earliestStart() : 0);
    for (const path of possiblePaths(summary)) if (isNote(path)) return EXIT.done;
    if (process.env.WFE_RUN) out.setLanguage(readRun(process.env.WFE_RUN).language);
    out.tell(noNote(folder, flags));
    return EXIT.failed;
  },
};
