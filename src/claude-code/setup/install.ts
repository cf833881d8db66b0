// `wfe install` and `wfe uninstall`.
import { accessSync, constants, mkdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { settingsFile, wfeHome, worktreesPath } from "../../files/paths.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { inClaudeFolder, SKILL } from "../installed-paths.ts";
import { settingsWithChinese } from "./default-language.ts";
import { allowHome, foldersOfWfe } from "./home-access.ts";
import { addHooks, removeHooks } from "./hook-settings.ts";
import { installedFiles } from "./installed-files.ts";
import {
  backUp,
  hashOf,
  type ManifestEntry,
  manifestFolder,
  readManifest,
  type SettingsAddition,
  writeManifest,
} from "./manifest.ts";
import { claudeSettingsFile, SettingsFileEditor } from "./settings-file.ts";
import { addStatusLine, hasStatusLine, projectStatusLines, removeStatusLine } from "./status-line.ts";
import { bytesOf, modeOf, nearestExisting, realPath, writeUserFile } from "./symlink-aware-files.ts";

const ACTIONS: Record<InstallChange["action"], Localized> = {
  created: words("Created ", "已创建"),
  updated: words("Updated ", "已更新"),
  restored: words("Restored", "已恢复"),
  removed: words("Removed ", "已删除"),
};

export function changeWords({ path, action, backup }: InstallChange): Localized {
  const { en, zh } = ACTIONS[action];
  return words(
    `${en} ${path}${backup ? `\n         your version is kept in ${backup}` : ""}`,
    `${zh} ${path}${backup ? `\n       原文件已备份到 ${backup}` : ""}`,
  );
}

export interface InstallChange {
  path: string;
  action: "created" | "updated" | "restored" | "removed";
  /** Where the user's version of the file is kept. */
  backup?: string;
}

interface FileToInstall {
  path: string;
  bytes: Buffer;
  /** Unset for a file of the user's, which keeps its mode. */
  mode?: number;
  added?: SettingsAddition[];
}

/** What `install` adds only on request. */
export interface InstallOptions {
  statusLine: boolean;
  allowHome: boolean;
}

function writeAndRecord({ path, bytes, mode, added }: FileToInstall, manifest: ManifestEntry[]): InstallChange {
  const [before, beforeMode = 0o600] = [bytesOf(path), modeOf(path)];
  const known = manifest.find((entry) => entry.path === path);
  const entry: ManifestEntry = known ?? { path, hash: "", ...(mode === undefined && { shared: true }) };
  const backup = before && hashOf(before) !== entry.hash ? backUp(path, before) : undefined;
  if (backup && !known) entry.original = { file: backup, mode: beforeMode };
  if (backup && known?.shared) entry.diverged = true;
  entry.hash = hashOf(bytes);
  entry.added = added;
  if (!known) manifest.push(entry);
  writeManifest(manifest);
  writeUserFile(path, bytes, mode ?? beforeMode);
  return { path, action: before ? "updated" : "created", backup };
}

/** The settings files that need changes, edited in memory. What an earlier `install` added on request stays. */
function editedSettings(options: InstallOptions, manifest: ManifestEntry[]): SettingsFileEditor[] {
  const settings = SettingsFileEditor.recordedIn(manifest, claudeSettingsFile());
  addHooks(settings);
  if (options.statusLine || hasStatusLine(settings)) addStatusLine(settings);
  if (options.allowHome) allowHome(settings);
  return [...projectStatusLines(manifest, options.statusLine), settings].filter(({ isChanged }) => isChanged);
}

/** The settings are written last, so that no hook is registered before the script that it calls exists. */
export async function install(options: InstallOptions): Promise<InstallChange[]> {
  const [manifest, language] = [readManifest(), await settingsWithChinese(wfeHome())];
  const wanted: FileToInstall[] = [
    ...installedFiles(),
    ...(language ? [{ path: settingsFile(wfeHome()), bytes: language }] : []),
    ...editedSettings(options, manifest),
  ];
  const outdated = wanted.filter(
    ({ path, bytes, mode = 0 }) => !bytesOf(path)?.equals(bytes) || (mode & 0o100 & ~(modeOf(path) ?? 0)) !== 0,
  );
  // Check every folder before the first write, so that no install is left half done.
  for (const { path } of outdated) accessSync(nearestExisting(dirname(realPath(path))), constants.W_OK);
  // The sandbox allows writes only to a folder that exists, and a command inside the sandbox could not create it.
  if (options.allowHome) {
    for (const folder of foldersOfWfe()) mkdirSync(folder, { recursive: true });
    mkdirSync(worktreesPath(), { recursive: true, mode: 0o700 });
  }
  return outdated.map((file) => writeAndRecord(file, manifest));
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
  if (!now) return [];
  rmSync(realPath(path));
  return [{ path, action: "removed", backup }];
}

function withoutOurSettings(path: string, added?: SettingsAddition[]): SettingsFileEditor {
  const settings = new SettingsFileEditor(path, added);
  removeHooks(settings);
  removeStatusLine(settings);
  for (const addition of settings.added.toReversed()) settings.revert(addition);
  return settings;
}

/** Removes wfe's entries from a settings file that could not be restored from its backup. */
function removeOurSettings(path: string, added?: SettingsAddition[]): InstallChange[] {
  const { isChanged, bytes } = withoutOurSettings(path, added);
  if (!isChanged) return [];
  writeUserFile(path, bytes, modeOf(path) ?? 0o600);
  return [{ path, action: "updated" }];
}

/** A file that the user has not touched since is put back byte for byte. Runs, templates and personas stay. */
export function uninstall(): InstallChange[] {
  const recorded = readManifest();
  // The manifest may have been lost, or not copied along with the rest of the folder.
  const unrecorded = installedFiles()
    .filter(({ path, bytes }) => bytesOf(path)?.equals(bytes) && !recorded.some((entry) => entry.path === path))
    .map(({ path, bytes }): ManifestEntry => ({ path, hash: hashOf(bytes) }));
  const manifest = [...unrecorded, ...recorded];
  // Fail on settings that cannot be parsed before anything is removed, or their hooks would call a deleted script.
  for (const path of [claudeSettingsFile(), ...manifest.flatMap(({ path, added }) => (added ? path : []))])
    withoutOurSettings(path);
  const changes: InstallChange[] = [];
  for (const entry of manifest.toReversed()) {
    const undone = undo(entry);
    changes.push(...(entry.added && undone.length === 0 ? removeOurSettings(entry.path, entry.added) : undone));
    manifest.pop();
    writeManifest(manifest);
  }
  const hooks = removeOurSettings(claudeSettingsFile());
  const skill = inClaudeFolder(SKILL);
  for (const folder of [`${skill}/scripts`, skill, `${manifestFolder()}/backup`, manifestFolder()]) {
    try {
      rmdirSync(folder);
    } catch {
      // The folder is missing, or holds files of the user's.
    }
  }
  return [...changes.filter(({ path }) => path !== hooks[0]?.path), ...hooks];
}
