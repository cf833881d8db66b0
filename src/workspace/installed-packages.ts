// Lists what lies in `node_modules` folders, as npm, pnpm, Yarn and Bun lay them out.
import { type Dirent, lstatSync, readdirSync, readFileSync, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { systemCode } from "../messages/wfe-error.ts";

/** A package manager may be removing files meanwhile, and an installed file may be unreadable or malformed. */
function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCode(error) || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

const entriesOf = (root: string, folder: string): Dirent[] =>
  unlessUnreadable(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? [];

export const namesIn = (root: string, folder: string): string[] => entriesOf(root, folder).map(({ name }) => name);

export const statsAt = (root: string, path: string): Stats | undefined =>
  unlessUnreadable(() => lstatSync(`${root}/${path}`, { throwIfNoEntry: false }));

export const textAt = (root: string, path: string): string =>
  unlessUnreadable(() => readFileSync(join(root, path), "utf8")) ?? "";

export const jsonAt = <T>(root: string, path: string): Partial<T> =>
  unlessUnreadable(() => JSON.parse(textAt(root, path))) ?? {};

export interface InstalledPackage {
  /** The name under which it is imported, or `.bin` for the folder of commands. */
  name: string;
  /** From the repository's root. It may be a link, or a single file. */
  path: string;
}

/** Where pnpm, Yarn and Bun keep the packages that the rest link to. Other dotted names are caches and records. */
const STORES = [".pnpm", ".store", ".bun"];

/** The packages in a `node_modules` folder, with those nested in them. */
export function packagesIn(root: string, folder: string): InstalledPackage[] {
  const withNested = (name: string, entry: Dirent): InstalledPackage[] => [
    { name, path: `${folder}/${name}` },
    ...(entry.isDirectory() ? packagesIn(root, `${folder}/${name}/node_modules`) : []),
  ];
  return entriesOf(root, folder).flatMap((entry) => {
    const { name } = entry;
    const path = `${folder}/${name}`;
    if (STORES.includes(name))
      return namesIn(root, path).flatMap((each) => packagesIn(root, `${path}/${each}/node_modules`));
    if (name.startsWith("@")) return entriesOf(root, path).flatMap((each) => withNested(`${name}/${each.name}`, each));
    return name.startsWith(".") && name !== ".bin" ? [] : withNested(name, entry);
  });
}

const NO_PART_OF_A_PACKAGE = new Set(["node_modules", ".cache", "__pycache__", ".DS_Store"]);

/** What npm, pnpm and Yarn write into `node_modules` at the end of an installation. */
export const INSTALL_MARKERS = [
  ".package-lock.json",
  ".modules.yaml",
  ".pnpm-workspace-state.json",
  ".pnpm-workspace-state-v1.json",
  ".yarn-integrity",
  ".yarn-state.yml",
];

/** The files and folders in a `node_modules` that belong to no package and no package manager, such as tools' caches. */
export function cachesIn(root: string, folder: string): string[] {
  const isModules = basename(folder) === "node_modules";
  const isCache = (name: string): boolean =>
    isModules
      ? name.startsWith(".") && ![".bin", ...STORES, ...INSTALL_MARKERS].includes(name)
      : name !== "node_modules" && NO_PART_OF_A_PACKAGE.has(name);
  return entriesOf(root, folder).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return isCache(entry.name) ? [path] : entry.isDirectory() ? cachesIn(root, path) : [];
  });
}

/** The files and links of one package for which `matches` holds. Links are not followed. */
export function filesWhere(root: string, path: string, matches: (stats: Stats) => boolean): string[] {
  const stats = statsAt(root, path);
  if (!stats?.isDirectory()) return stats && matches(stats) ? [path] : [];
  return namesIn(root, path).flatMap((name) =>
    NO_PART_OF_A_PACKAGE.has(name) ? [] : filesWhere(root, `${path}/${name}`, matches),
  );
}
