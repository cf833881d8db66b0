// A diff is read as UTF-8, so the lines of a file in another encoding come out as replacement characters.
import { oneLine } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import type { RunContext } from "../store/run-context.ts";
import { warnOnce } from "../store/warn-once.ts";

/** Names the files whose part of the diff is garbled, if there are any. */
export function unreadableFilesNotice(diff: string): Localized | undefined {
  if (!diff.includes("\ufffd")) return undefined;
  const patches = diff.split(/^(?=diff --git )/m).filter((patch) => patch.includes("\ufffd"));
  const files = oneLine(
    patches.flatMap((patch) => /^diff --git .* "?b\/(.*?)"?$/m.exec(patch)?.[1] ?? []).join(", "),
    300,
  );
  if (!files) return undefined;
  return words(
    `The diff of ${files} has bytes that are not UTF-8, such as GBK, which show as \ufffd.`,
    `${files} 的 diff 中有不是 UTF-8 的字节（如 GBK），显示为 \ufffd。`,
  );
}

export function warnOfUnreadableFiles(context: RunContext, diff: string): void {
  const notice = unreadableFilesNotice(diff);
  if (!notice) return;
  const line = "*.txt working-tree-encoding=GBK";
  warnOnce(
    context,
    words(
      `${notice.en} Save such files as UTF-8, or name their encoding in .gitattributes: ${line}`,
      `${notice.zh}请把这些文件另存为 UTF-8，或在 .gitattributes 中写明编码：${line}`,
    ),
  );
}
