// Whether Claude Code may reach `<home>` and wfe's data folder, which lie outside the project that it was started in.
import { dirname, resolve } from "node:path";
import { dataFolder, expandTilde, wfeHome, worktreesPath } from "../../files/paths.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { claudeSettingsFile, projectSettingsFiles, SettingsFileEditor } from "./settings-file.ts";
import { realPath } from "./symlink-aware-files.ts";

const FILE_TOOLS = ["permissions", "additionalDirectories"];
const SANDBOX = ["sandbox", "filesystem", "allowWrite"];

const textsAt = (settings: SettingsFileEditor, keys: string[]): string[] =>
  settings.list(keys).filter((item) => typeof item === "string");

/** Keeps the absolute paths. Relative ones are dropped, because their base differs by setting and by settings file. */
const absolute = (paths: string[]): string[] =>
  paths.map(expandTilde).flatMap((path) => (path.startsWith("/") ? resolve(path.replace(/\/\*\*$/, "")) : []));

const contains = (folder: string, path: string): boolean =>
  path === folder || (dirname(path) !== path && contains(folder, dirname(path)));

/** The folders that wfe's commands write: runs go to the first, and the large files of checkpoints to the second. */
export const foldersOfWfe = (): string[] => [wfeHome(), dataFolder()];

/** The entries that the settings lack. A folder's real path is needed too, as the sandbox does not follow symlinks. */
function missingEntries(settings: SettingsFileEditor): { keys: string[]; folder: string }[] {
  const missingFrom = (keys: string[], wanted: string[]) =>
    [...new Set(wanted.flatMap((folder) => [folder, realPath(folder)]))]
      .filter((folder) => !absolute(textsAt(settings, keys)).some((listed) => contains(listed, folder)))
      .map((folder) => ({ keys, folder }));
  return [...missingFrom(FILE_TOOLS, [wfeHome(), worktreesPath()]), ...missingFrom(SANDBOX, foldersOfWfe())];
}

export const isHomeAllowed = (settings: SettingsFileEditor): boolean => missingEntries(settings).length === 0;

export function allowHome(settings: SettingsFileEditor): void {
  for (const { keys, folder } of missingEntries(settings)) settings.added.push(settings.add(keys, folder, "item"));
}

/** The folders that the sandbox may write: its own list, the file tools' folders, and those in `Edit` rules. */
function writableFolders(settings: SettingsFileEditor): string[] {
  const rules = textsAt(settings, ["permissions", "allow"]);
  const edited = rules.flatMap((rule) => /^Edit\(((?:~|\/)\/.*)\)$/.exec(rule)?.[1] ?? []);
  return absolute([...textsAt(settings, SANDBOX), ...textsAt(settings, FILE_TOOLS), ...edited]);
}

/** The settings files that apply here. Later ones win. */
function settingsLevels(): SettingsFileEditor[] {
  const projects = projectSettingsFiles();
  const paths = [claudeSettingsFile(), projects[0]?.shared ?? [], projects.map(({ local }) => local)].flat();
  return paths.map((path) => new SettingsFileEditor(path));
}

/** What to tell the user if the settings do not make a run's worktree one of Claude Code's working folders. */
export function worktreeAccessNotice(root: string): Localized | undefined {
  const listed = settingsLevels().flatMap((settings) => absolute(textsAt(settings, FILE_TOOLS)));
  if (listed.some((folder) => contains(realPath(folder), root))) return undefined;
  return words(
    `First tell the user: the run's tree is outside Claude Code's working folders, so it may ask before each read and edit there. To allow it in this conversation: /add-dir ${root}\nTo allow all such trees, in a terminal: wfe install --allow-home`,
    `请先告知用户：此运行的工作树不在 Claude Code 的工作目录内，每次读写都可能请求授权。要在本次对话中允许：/add-dir ${root}\n要允许所有此类工作树，请在终端执行：wfe install --allow-home`,
  );
}

/** If the Bash sandbox is on here: the settings file that enables it, and those of wfe's folders that it may not write. */
export function sandboxState(): { enabledIn: string; unwritable: string[] } | undefined {
  const levels = settingsLevels();
  const deciding = levels.findLast((settings) => settings.find(["sandbox", "enabled"]));
  if (deciding?.find(["sandbox", "enabled"])?.value !== true) return undefined;
  const folders = [process.cwd(), ...levels.flatMap(writableFolders)];
  const unwritable = foldersOfWfe().filter((own) => !folders.some((folder) => contains(folder, realPath(own))));
  return { enabledIn: deciding.path, unwritable };
}
