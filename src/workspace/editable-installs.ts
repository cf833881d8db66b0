// `pip install -e` makes a Python environment import a package from the folder in which it was installed. In a new tree,
// tests would then run on the user's source, and pass or fail whatever the step did.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { systemCode } from "../messages/wfe-error.ts";

/** An environment that cannot be read is the user's to mend, and Python will say so. */
function orNothing(read: () => string[]): string[] {
  try {
    return read();
  } catch (error) {
    if (systemCode(error)) return [];
    throw error;
  }
}

const entriesOf = (folder: string, name: RegExp): string[] =>
  orNothing(() => readdirSync(folder).flatMap((each) => (name.test(each) ? join(folder, each) : [])));

/** A `.pth` file lists folders. For a flat layout, setuptools writes a finder that maps each package to its own folder. */
function foldersNamedIn(file: string): string[] {
  const text = readFileSync(file, "utf8");
  if (file.endsWith(".pth")) return text.match(/^\/.*/gm) ?? [];
  const mapping = /^MAPPING\b.*/m.exec(text)?.[0] ?? "";
  return [...mapping.matchAll(/'\w+': '(\/[^']*)'/g)].map(([, path = ""]) => dirname(path));
}

/** The folders from which the Python environment at `prefix` imports its editable installs. */
export const editableFolders = (prefix: string): string[] =>
  entriesOf(join(prefix, "lib"), /^(?:python|pypy)/)
    .flatMap((folder) => entriesOf(join(folder, "site-packages"), /\.pth$|^__editable__.*_finder\.py$/))
    .flatMap((file) => orNothing(() => foldersNamedIn(file)));
