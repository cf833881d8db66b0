// What `install` wrote and what was there before, so that `uninstall` can undo it and nothing of the user's is lost.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { shortHash } from "../../files/hash.ts";
import { makePrivateFolder, writeAtomically } from "../../files/write.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { inClaudeFolder } from "../installed-paths.ts";

/** A value that `install` put into one of Claude Code's settings files. */
export interface SettingsAddition {
  keys: string[];
  value: unknown;
  /** Whether `value` was set at the last key, or appended to the list there. */
  as: "value" | "item";
  /** How many of the leading `keys` the file already had. The objects for the rest were created. */
  existing: number;
}

export interface ManifestEntry {
  path: string;
  /** The hash of the content that `install` last wrote. */
  hash: string;
  /** The file is the user's, and `install` only added to it. */
  shared?: true;
  /** The backup of the file that was there before the first `install`, if there was one. */
  original?: { file: string; mode: number };
  /** The user changed this shared file between two installs, so `original` is out of date. */
  diverged?: true;
  /** Set for Claude Code's settings files, except by release 0.1.0, which added only hooks. */
  added?: SettingsAddition[];
}

/** Holds the manifest and the backups, away from the skill's folder, where Claude Code would load an old skill. */
export const manifestFolder = (): string => inClaudeFolder("workflow-engine");

const manifestFile = (): string => join(manifestFolder(), "installed.json");

export const hashOf = (bytes: Buffer): string => `${bytes.length}-${shortHash(bytes.toString("latin1"))}`;

export function readManifest(): ManifestEntry[] {
  if (!existsSync(manifestFile())) return [];
  const text = readFileSync(manifestFile(), "utf8");
  try {
    return [...JSON.parse(text)];
  } catch {
    throw new WfeError(
      "ledger-damaged",
      words(`${manifestFile()} is damaged.`, `${manifestFile()} 已损坏。`),
      words(
        "Delete it and try again. The files that were replaced are in the folder backup beside it.",
        "请删除它后重试。被替换的文件都在它旁边的 backup 目录中。",
      ),
    );
  }
}

export function writeManifest(entries: ManifestEntry[]): void {
  if (entries.length === 0) {
    rmSync(manifestFile(), { force: true });
    return;
  }
  makePrivateFolder(manifestFolder());
  writeAtomically(manifestFile(), `${JSON.stringify(entries, null, 2)}\n`, { sync: true });
}

export function backUp(path: string, bytes: Buffer): string {
  const file = join(manifestFolder(), "backup", `${shortHash(path + hashOf(bytes))}-${basename(path)}`);
  makePrivateFolder(dirname(file));
  writeAtomically(file, bytes, { sync: true });
  return file;
}
