// What `install` wrote and what was there before, so that `uninstall` can undo it and nothing of the user's is lost.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { shortHash } from "../../files/hash.ts";
import { makePrivateFolder, writeAtomically } from "../../files/write.ts";
import { WfeError } from "../../messages/error.ts";
import { words } from "../../messages/words.ts";
import { inClaudeFolder } from "../installation.ts";

/** A value that `install` put into one of Claude Code's settings files. */
export interface Addition {
  keys: string[];
  value: unknown;
  /** The value of the last key, or an item of the list there. */
  as: "value" | "item";
  /** How many of the keys the file had before. */
  existing: number;
}

export interface ManifestEntry {
  path: string;
  /** Of what we last wrote. */
  hash: string;
  /** It is the user's file with something of ours added, and not a file of ours. */
  shared?: true;
  /** The copy of what was there before us, if anything was. */
  original?: { file: string; mode: number };
  /** The user has changed a shared file since, so the original is out of date. */
  diverged?: true;
  /** Set for Claude Code's settings files, except by release 0.1.0, which added only hooks. */
  added?: Addition[];
}

/** Outside the skill's folder, where Claude Code would find the old skill again. */
export const manifestFolder = (): string => inClaudeFolder("workflow-engine");

const ledgerFile = (): string => join(manifestFolder(), "installed.json");

export const hashOf = (bytes: Buffer): string => `${bytes.length}-${shortHash(bytes.toString("latin1"))}`;

export function readManifest(): ManifestEntry[] {
  if (!existsSync(ledgerFile())) return [];
  const text = readFileSync(ledgerFile(), "utf8");
  try {
    return [...JSON.parse(text)];
  } catch {
    throw new WfeError(
      "ledger-damaged",
      words(`${ledgerFile()} is damaged.`, `${ledgerFile()} 已损坏。`),
      words(
        "Delete it and try again. The files that were replaced are in the folder backup beside it.",
        "请删除它后重试。被替换的文件都在它旁边的 backup 目录中。",
      ),
    );
  }
}

export function writeManifest(entries: ManifestEntry[]): void {
  if (entries.length === 0) {
    rmSync(ledgerFile(), { force: true });
    return;
  }
  makePrivateFolder(manifestFolder());
  writeAtomically(ledgerFile(), `${JSON.stringify(entries, null, 2)}\n`, { sync: true });
}

/** Keeps a copy, and gives its path. */
export function backUp(path: string, bytes: Buffer): string {
  const file = join(manifestFolder(), "backup", `${shortHash(path + hashOf(bytes))}-${basename(path)}`);
  makePrivateFolder(dirname(file));
  writeAtomically(file, bytes, { sync: true });
  return file;
}
