// Refuses an edit outside a step's `writes` before it happens. What a shell command writes is checked after the attempt.
import { readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { isWithinLimits, type WriteLimits } from "../core/write-limits.ts";
import { matchesPatterns } from "../files/path-patterns.ts";
import { expandTilde } from "../files/paths.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import { allowedPathsWords } from "../messages/patterns.ts";

export interface EditLimits {
  /** The folder from which the patterns start. They say nothing about paths outside it. */
  root: string;
  limits: WriteLimits;
  /** The run's scratch folder, which may lie under `root`. */
  scratch: string;
  /** Files outside the limits that an earlier attempt changed, and that the step must be able to put back. */
  toPutBack: string[];
}

const MAX_LINKS = 40;

function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The file that a write to this absolute path would change or create. A link counts even if its target is missing. */
function targetOf(path: string, links = 0): string {
  const real = orUndefined(() => realpathSync.native(path));
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const entry = join(targetOf(dirname(path), links), basename(path));
  const link = links < MAX_LINKS ? orUndefined(() => readlinkSync(entry)) : undefined;
  return link === undefined ? entry : targetOf(resolve(dirname(entry), link), links + 1);
}

function pathFrom(folder: string, file: string): string | undefined {
  const start = join(targetOf(folder), "/");
  return file.startsWith(start) ? file.slice(start.length) : undefined;
}

function forbiddenPath({ root, limits, scratch, toPutBack }: EditLimits, file: string): string | undefined {
  const path = pathFrom(root, file);
  if (path === undefined || pathFrom(scratch, file) !== undefined || toPutBack.includes(path)) return undefined;
  const isFolder = orUndefined(() => statSync(file).isDirectory());
  return isWithinLimits(limits, isFolder ? `${path}/` : path, matchesPatterns) ? undefined : path;
}

/** Why the step may not edit these paths, worded for its agent. Undefined if it may. */
export function editRefusal(writes: EditLimits | undefined, paths: string[], cwd: string): Localized | undefined {
  if (!writes) return undefined;
  // After a link, `..` leads to one folder for a tool that tidies the path first, and to another for one that does not.
  const files = paths
    .map(expandTilde)
    .flatMap((path) => [resolve(cwd, path), isAbsolute(path) ? path : `${cwd}/${path}`]);
  const [forbidden] = files.flatMap((file) => forbiddenPath(writes, targetOf(file)) ?? []);
  if (forbidden === undefined) return undefined;
  const [path, allowed] = [oneLine(forbidden, 300), allowedPathsWords(writes.limits, writes.root)];
  return words(
    `${path} is outside this step's "writes". ${allowed.en} Do not change it in another way. If the task needs that change, report "failed" and say so.`,
    `${path} 不在本步骤的 "writes" 之内。${allowed.zh}不要换别的办法改它。若任务确实需要这项改动，请报告 "failed" 并说明。`,
  );
}
