import { accessSync, constants, existsSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { settingsFile, wfeHome } from "../../files/places.ts";
import { inClaudeFolder, SKILL } from "../installation.ts";
import { settingsWithChinese } from "./language.ts";
import { backUp, type Entry, hashOf, ledgerFolder, readLedger, writeLedger } from "./ledger.ts";
import { ownFiles } from "./own-files.ts";
import { claudeSettingsFile, withHooks, withoutHooks } from "./settings.ts";
import { bytesOf, modeOf, realPath, writeUserFile } from "./user-files.ts";

export interface Change {
  path: string;
  action: "created" | "updated" | "restored" | "removed";
  /** Where the user's version of the file is kept. */
  backup?: string;
}

interface Wanted {
  path: string;
  bytes: Buffer;
  /** A shared file keeps its own. */
  mode?: number;
}

/** Fails before anything is written, so that nothing is left half done. */
function ensureWritable(path: string): void {
  let folder = dirname(realPath(path));
  while (!existsSync(folder)) folder = dirname(folder);
  accessSync(folder, constants.W_OK);
}

function put({ path, bytes, mode }: Wanted, ledger: Entry[]): Change {
  const [before, beforeMode = 0o600] = [bytesOf(path), modeOf(path)];
  const known = ledger.find((entry) => entry.path === path);
  const entry: Entry = known ?? { path, hash: "", ...(mode === undefined && { shared: true }) };
  const backup = before && hashOf(before) !== entry.hash ? backUp(path, before) : undefined;
  if (backup && !known) entry.original = { file: backup, mode: beforeMode };
  if (backup && known?.shared) entry.diverged = true;
  entry.hash = hashOf(bytes);
  if (!known) ledger.push(entry);
  writeLedger(ledger);
  writeUserFile(path, bytes, mode ?? beforeMode);
  return { path, action: before ? "updated" : "created", backup };
}

/** The hooks come last, when all that they call is in place. */
export async function install(): Promise<Change[]> {
  const [ledger, language] = [readLedger(), await settingsWithChinese(wfeHome())];
  const wanted: Wanted[] = [
    ...ownFiles(),
    ...(language ? [{ path: settingsFile(wfeHome()), bytes: language }] : []),
    { path: claudeSettingsFile(), bytes: withHooks(bytesOf(claudeSettingsFile())) },
  ];
  const due = wanted.filter(
    ({ path, bytes, mode = 0 }) => !bytesOf(path)?.equals(bytes) || (mode & 0o100 & ~(modeOf(path) ?? 0)) !== 0,
  );
  for (const { path } of due) ensureWritable(path);
  return due.map((file) => put(file, ledger));
}

function undo({ path, hash, shared, original, diverged }: Entry): Change[] {
  const now = bytesOf(path);
  const isOurs = now !== undefined && hashOf(now) === hash;
  const kept = original && bytesOf(original.file);
  if (shared && (!isOurs || diverged || (original && !kept))) return [];
  const backup = now && !isOurs ? backUp(path, now) : undefined;
  if (original && kept) {
    writeUserFile(path, kept, original.mode);
    rmSync(original.file);
    return [{ path, action: "restored", backup }];
  }
  if (now) rmSync(realPath(path));
  return now ? [{ path, action: "removed", backup }] : [];
}

function removeHooks(): Change[] {
  const path = claudeSettingsFile();
  if (!existsSync(path)) return [];
  const [before, after] = [readFileSync(path), withoutHooks(readFileSync(path))];
  if (after.equals(before)) return [];
  writeUserFile(path, after, modeOf(path) ?? 0o600);
  return [{ path, action: "updated" }];
}

/** A file that the user has not touched since is put back byte for byte. Runs, templates and personas stay. */
export function uninstall(): Change[] {
  const recorded = readLedger();
  // The ledger may have been lost, or not copied along with the rest of the folder.
  const unrecorded = ownFiles().filter(
    ({ path, bytes }) => bytesOf(path)?.equals(bytes) && !recorded.some((entry) => entry.path === path),
  );
  const ledger = [...unrecorded.map(({ path, bytes }): Entry => ({ path, hash: hashOf(bytes) })), ...recorded];
  // Refuses settings that cannot be parsed while their hooks still have something to call.
  withoutHooks(bytesOf(claudeSettingsFile()) ?? Buffer.alloc(0));
  const changes: Change[] = [];
  for (const entry of ledger.toReversed()) {
    changes.push(...undo(entry));
    ledger.pop();
    writeLedger(ledger);
  }
  const hooks = removeHooks();
  for (const folder of [
    inClaudeFolder(`${SKILL}/scripts`),
    inClaudeFolder(SKILL),
    `${ledgerFolder()}/backup`,
    ledgerFolder(),
  ]) {
    try {
      rmdirSync(folder);
    } catch {
      // It holds something of the user's.
    }
  }
  return [...changes.filter(({ path }) => path !== hooks[0]?.path), ...hooks];
}
