// A run's summary, and the words for it.
import type { LeftOutFile } from "../core/checkpoints.ts";
import { type Localized, words } from "./localization.ts";

export type UncommittedCause = LeftOutFile["reason"] | "unknown-author" | "no-commit";

/** Paths start at the root of the run's repository. Those in a nested workflow's other repository are absolute. */
export interface RunWorkSummary {
  /** Null for a detached HEAD. */
  branch: string | null;
  /** The commits that the run made and that its HEAD still has, the oldest first. */
  commits: { id: string; subject: string }[];
  changed: string[];
  uncommitted: { path: string; reason: UncommittedCause }[];
  /** What others changed while the run went on. It is no part of the run's work. */
  outside: string[];
  /** The files that each attempt changed, by its serial. An attempt that changed none, or was undone, is left out. */
  attempts: Record<number, string[]>;
}

/** Why a file of the run's work is not committed. */
export const UNCOMMITTED_WORDS: Record<UncommittedCause, Localized> = {
  mixed: words("the run's lines cannot be told apart from yours", "运行改动的行与你的改动分不开"),
  reported: words("the commit step chose to leave it out", "提交步骤决定不提交"),
  "not-copied": words("too large or unreadable", "文件过大或无法读取"),
  "unknown-author": words(
    "changed after an attempt was killed, perhaps by you",
    "在某次尝试被强行终止后改动，可能是你改的",
  ),
  "no-commit": words("no step committed it", "没有步骤提交过"),
};
