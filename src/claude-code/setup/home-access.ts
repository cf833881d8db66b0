// Whether Claude Code may reach `<home>`, which lies outside the project that it was started in.
import { dirname, resolve } from "node:path";
import { expandTilde, wfeHome } from "../../files/paths.ts";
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

/** Which of `<home>` and its real path the list lacks. Both are needed, as the sandbox does not follow symlinks. */
const missingFrom = (settings: SettingsFileEditor, keys: string[]): string[] =>
  [...new Set([wfeHome(), realPath(wfeHome())])].filter(
    (home) => !absolute(textsAt(settings, keys)).some((folder) => contains(folder, home)),
  );

export const isHomeAllowed = (settings: SettingsFileEditor): boolean =>
  [FILE_TOOLS, SANDBOX].every((keys) => missingFrom(settings, keys).length === 0);

export function allowHome(settings: SettingsFileEditor): void {
  for (const keys of [FILE_TOOLS, SANDBOX])
    for (const home of missingFrom(settings, keys)) settings.added.push(settings.add(keys, home, "item"));
}

/** The folders that the sandbox may write: its own list, the file tools' folders, and those in `Edit` rules. */
function writableFolders(settings: SettingsFileEditor): string[] {
  const rules = textsAt(settings, ["permissions", "allow"]);
  const edited = rules.flatMap((rule) => /^Edit\(((?:~|\/)\/.*)\)$/.exec(rule)?.[1] ?? []);
  return absolute([...textsAt(settings, SANDBOX), ...textsAt(settings, FILE_TOOLS), ...edited]);
}

/** If the Bash sandbox is on here: the settings file that enables it, and whether it may write `<home>`. */
export function sandboxState(): { enabledIn: string; isHomeWritable: boolean } | undefined {
  const projects = projectSettingsFiles();
  const paths = [claudeSettingsFile(), projects[0]?.shared ?? [], projects.map(({ local }) => local)].flat();
  const levels = paths.map((path) => new SettingsFileEditor(path));
  const deciding = levels.findLast((settings) => settings.find(["sandbox", "enabled"]));
  if (deciding?.find(["sandbox", "enabled"])?.value !== true) return undefined;
  const folders = [process.cwd(), ...levels.flatMap(writableFolders)];
  const home = realPath(wfeHome());
  return { enabledIn: deciding.path, isHomeWritable: folders.some((folder) => contains(folder, home)) };
}
