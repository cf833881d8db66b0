// A diff as a prompt gives it: the list of files, as much of the patch as is worth reading there, and a path to the rest.
import type { DiffSource } from "../changes/work-variables.ts";
import type { FileChange } from "../core/authorship.ts";
import type { Language } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import type { RunContext } from "../store/run-context.ts";
import { type FileLineCounts, lineCountsOf } from "../workspace/line-counts.ts";
import { MAX_READ_BYTES, patchOf } from "../workspace/patch.ts";
import { fairShare, paragraphs } from "./budget.ts";
import { firstBytes, masked } from "./excerpt.ts";
import { saveOverflow } from "./overflow-file.ts";
import { unreadableFilesNotice } from "./unreadable-diff.ts";

const MAX_PATCH_BYTES = 20_000;
const MAX_LIST_BYTES = 3000;
const MAX_NOTICE_BYTES = 1000;
/** All that a generated file gets, and the least that is worth showing of another. A small change fits whole. */
const SHORT_FILE_BYTES = 1000;

/** Only the name counts. By a mark in the content, an agent could hide any file's changes from its judge. */
const GENERATED = [
  /[.-]lock(?:b|file|\.json|\.ya?ml|\.hcl)?$/,
  /(?:^|\/)(?:npm-shrinkwrap\.json|go(?:\.work)?\.sum|Package\.resolved|\.pnp\.c?js)$/,
  /\.(?:min\.(?:[cm]?js|css)|(?:[cm]?js|css|ts)\.map|snap|ambr)$/,
  /(?:\.pb\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?|\.(?:g|freezed)\.dart|[._]generated\.\w+)$/,
  /(?:^|\/)(?:node_modules|__snapshots__|__generated__)\//,
];

const isGenerated = ({ path }: { path: string }): boolean => GENERATED.some((pattern) => pattern.test(path));

function listLine(file: FileLineCounts, language: Language): string {
  const name = [file.renamedFrom ?? [], file.path].flat().map((path) => oneLine(path, 1000));
  const remark = isGenerated(file) ? words(", generated", "，生成的文件")[language] : "";
  return `- ${name.join(" → ")} (+${file.added} -${file.removed}${remark})\n`;
}

/** As many whole lines as fit, and `gap` if that is not all. */
function firstLines(text: string, bytes: number, gap: string): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const start = firstBytes(text, bytes - Buffer.byteLength(gap) - 3);
  const lines = start.slice(0, start.lastIndexOf("\n") + 1);
  // Prose and minified code have lines so long that none might be left.
  return `${lines.length > start.length / 2 ? lines : `${start}…\n`}${gap}`;
}

/** The patches of as many files as fit. Short ones stay whole, and the others share what is left. */
function patchesThatFit(written: string[], generated: string[], language: Language): string[] {
  const gap = words("[… the rest of this file's diff is left out]\n", "[……该文件其余的 diff 已省略]\n")[language];
  let left = MAX_PATCH_BYTES;
  const patches = [...written, ...generated.map((patch) => firstLines(patch, SHORT_FILE_BYTES, gap))].filter(
    (patch) => {
      left -= Math.min(Buffer.byteLength(patch), SHORT_FILE_BYTES);
      return left >= 0;
    },
  );
  const share = fairShare(
    patches.map((patch) => Buffer.byteLength(patch)),
    MAX_PATCH_BYTES,
  );
  return patches.map((patch) => firstLines(patch, share, gap));
}

/** Only a line of context can close a fence, since all others start with a sign or a word. */
function fenced(patch: string): string {
  const longest = (patch.match(/^ +`{3,}/gm) ?? []).reduce((most, run) => Math.max(most, run.trim().length), 2);
  const fence = "`".repeat(longest + 1);
  return patch && `${fence}diff\n${patch}${fence}\n`;
}

async function patchesOf(context: RunContext, { workspace }: DiffSource, changes: FileChange[]): Promise<string[]> {
  if (changes.length === 0) return [];
  const bytes = await patchOf(workspace, changes, { maxBytes: MAX_READ_BYTES });
  const end = words(
    `\n[wfe: the diff is read no further than ${MAX_READ_BYTES / 1e6} MB. Read the remaining files themselves]\n`,
    `\n[wfe: diff 只读取了前 ${MAX_READ_BYTES / 1e6} MB，其余请直接读文件]\n`,
  )[context.run.language];
  const text = masked(context, bytes.toString()) + (bytes.length >= MAX_READ_BYTES ? end : "");
  return text.split(/(?<=\n)(?=diff --git )/).filter(Boolean);
}

/** Empty if nothing has changed. */
export async function diffForPrompt(context: RunContext, source: DiffSource): Promise<string> {
  const [{ language }, { workspace, changes, notices }] = [context.run, source];
  const writtenChanges = changes.filter((change) => !isGenerated(change));
  // They are read apart, so that a huge generated file cannot use up what is read.
  const [written, generated, files] = await Promise.all([
    patchesOf(context, source, writtenChanges),
    patchesOf(context, source, changes.filter(isGenerated)),
    lineCountsOf(workspace, changes),
  ]);
  const lines = [...files.filter((file) => !isGenerated(file)), ...files.filter(isGenerated)].map((file) =>
    masked(context, listLine(file, language)),
  );
  const title = words(`Changed files (${files.length}):\n`, `改动的文件（${files.length} 个）：\n`)[language];
  const list = files.length > 0 ? title + lines.join("") : "";
  const whole = [masked(context, notices), list, [...written, ...generated].join("")] as const;
  const shown = [
    whole[0].replace(/.*\n/g, (notice) => firstLines(notice, MAX_NOTICE_BYTES, "")),
    firstLines(list, MAX_LIST_BYTES, "- …\n"),
    patchesThatFit(written, generated, language).join(""),
  ] as const;
  const unreadable = unreadableFilesNotice(shown[2]);
  const advice = words(" Read those files themselves, in their encoding.\n", "请按其编码直接读取这些文件。\n");
  const text = paragraphs([
    shown[0],
    shown[1],
    unreadable ? unreadable[language] + advice[language] : "",
    fenced(shown[2]),
  ]);
  if (shown.every((part, at) => part === whole[at])) return text;
  const file = saveOverflow(context, paragraphs([...whole]));
  const rest = words(
    `This diff is shortened. All of it, with every file, is in ${file}\n`,
    `以上 diff 已节略。包含全部文件的完整 diff 见 ${file}\n`,
  );
  return paragraphs([text, rest[language]]);
}
