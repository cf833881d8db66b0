import { accessSync, constants, existsSync, mkdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { settingsFile, wfeHome } from "../../files/places.ts";
import { inClaudeFolder, SKILL } from "../installation.ts";
import { allowHome } from "./home-access.ts";
import { addHooks, removeHooks } from "./hooks.ts";
import { settingsWithChinese } from "./language.ts";
import {
  type Addition,
  backUp,
  hashOf,
  type ManifestEntry,
  manifestFolder,
  readManifest,
  writeManifest,
} from "./manifest.ts";
import { ownFiles } from "./own-files.ts";
import { claudeSettingsFile, SettingsFile } from "./settings-file.ts";
import { addStatusLine, hasStatusLine, projectStatusLines, removeStatusLine } from "./status-line.ts";
import { bytesOf, modeOf, realPath, writeUserFile } from "./user-files.ts";

export interface InstallChange {
  path: string;
  action: "created" | "updated" | "restored" | "removed";
  /** Where the user's version of the file is kept. */
  backup?: string;
}

interface PlannedFile {
  path: string;
  bytes: Buffer;
  /** A shared file keeps its own. */
  mode?: number;
  added?: Addition[];
}

/** What `install` adds only on request. */
export interface InstallOptions {
  statusLine: boolean;
  allowHome: boolean;
}

/** Fails before anything is written, so that nothing is left half done. */
function ensureWritable(path: string): void {
  let folder = dirname(realPath(path));
  while (!existsSync(folder)) folder = dirname(folder);
  accessSync(folder, constants.W_OK);
}

function put({ path, bytes, mode, added }: PlannedFile, ledger: ManifestEntry[]): InstallChange {
  const [before, beforeMode = 0o600] = [bytesOf(path), modeOf(path)];
  const known = ledger.find((entry) => entry.path === path);
  const entry: ManifestEntry = known ?? { path, hash: "", ...(mode === undefined && { shared: true }) };
  const backup = before && hashOf(before) !== entry.hash ? backUp(path, before) : undefined;
  if (backup && !known) entry.original = { file: backup, mode: beforeMode };
  if (backup && known?.shared) entry.diverged = true;
  entry.hash = hashOf(bytes);
  entry.added = added;
  if (!known) ledger.push(entry);
  writeManifest(ledger);
  writeUserFile(path, bytes, mode ?? beforeMode);
  return { path, action: before ? "updated" : "created", backup };
}

/** What an earlier call added on request stays. */
function editedSettings(options: InstallOptions, ledger: ManifestEntry[]): SettingsFile[] {
  const settings = SettingsFile.recordedIn(ledger, claudeSettingsFile());
  addHooks(settings);
  if (options.statusLine || hasStatusLine(settings)) addStatusLine(settings);
  if (options.allowHome) allowHome(settings);
  return [...projectStatusLines(ledger, options.statusLine), settings].filter(({ isChanged }) => isChanged);
}

/** The settings come last, when all that they call is in place. */
export async function install(options: InstallOptions): Promise<InstallChange[]> {
  const [ledger, language] = [readManifest(), await settingsWithChinese(wfeHome())];
  const wanted: PlannedFile[] = [
    ...ownFiles(),
    ...(language ? [{ path: settingsFile(wfeHome()), bytes: language }] : []),
    ...editedSettings(options, ledger),
  ];
  const due = wanted.filter(
    ({ path, bytes, mode = 0 }) => !bytesOf(path)?.equals(bytes) || (mode & 0o100 & ~(modeOf(path) ?? 0)) !== 0,
  );
  for (const { path } of due) ensureWritable(path);
  // The sandbox opens only a folder that exists, and a command inside it could not make this one.
  if (options.allowHome) mkdirSync(wfeHome(), { recursive: true });
  return due.map((file) => put(file, ledger));
}

function undo({ path, hash, shared, original, diverged }: ManifestEntry): InstallChange[] {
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

function withoutOurSettings(path: string, added?: Addition[]): SettingsFile {
  const settings = new SettingsFile(path, added);
  removeHooks(settings);
  removeStatusLine(settings);
  for (const addition of settings.added.toReversed()) settings.takeBack(addition);
  return settings;
}

/** For a settings file that could not be put back whole. */
function removeOurSettings(path: string, added?: Addition[]): InstallChange[] {
  const { isChanged, bytes } = withoutOurSettings(path, added);
  if (!isChanged) return [];
  writeUserFile(path, bytes, modeOf(path) ?? 0o600);
  return [{ path, action: "updated" }];
}

/** A file that the user has not touched since is put back byte for byte. Runs, templates and personas stay. */
export function uninstall(): InstallChange[] {
  const recorded = readManifest();
  // The ledger may have been lost, or not copied along with the rest of the folder.
  const unrecorded = ownFiles().filter(
    ({ path, bytes }) => bytesOf(path)?.equals(bytes) && !recorded.some((entry) => entry.path === path),
  );
  const ledger = [...unrecorded.map(({ path, bytes }): ManifestEntry => ({ path, hash: hashOf(bytes) })), ...recorded];
  // Refuses settings that cannot be parsed while their hooks still have something to call.
  for (const path of [claudeSettingsFile(), ...ledger.flatMap(({ path, added }) => (added ? path : []))])
    withoutOurSettings(path);
  const changes: InstallChange[] = [];
  for (const entry of ledger.toReversed()) {
    const undone = undo(entry);
    changes.push(...(entry.added && undone.length === 0 ? removeOurSettings(entry.path, entry.added) : undone));
    ledger.pop();
    writeManifest(ledger);
  }
  const hooks = removeOurSettings(claudeSettingsFile());
  for (const folder of [
    inClaudeFolder(`${SKILL}/scripts`),
    inClaudeFolder(SKILL),
    `${manifestFolder()}/backup`,
    manifestFolder(),
  ]) {
    try {
      rmdirSync(folder);
    } catch {
      // It holds something of the user's.
    }
  }
  return [...changes.filter(({ path }) => path !== hooks[0]?.path), ...hooks];
}
