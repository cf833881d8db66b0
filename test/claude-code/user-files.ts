import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Every file below a folder, with its mode and bytes. */
export const filesIn = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .map((name) => [name, lstatSync(join(folder, name))])
      .filter(([, stat]) => !stat.isDirectory())
      .map(([name, { mode }]) => [name, `${mode} ${readFileSync(join(folder, name), "latin1")}`]),
  );
