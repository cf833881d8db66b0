// Finds the file of a step's persona.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../core/limits.ts";
import type { Language } from "../core/workflow.ts";
import { readText } from "../files/decode.ts";
import { claudeFolder, packageFolder, userHome } from "../files/places.ts";
import { systemCode, WfeError } from "../messages/error.ts";
import { headerValue, splitFrontMatter } from "./front-matter.ts";
import { projectFolders } from "./project-folders.ts";

export interface PersonaSearch {
  home: string;
  cwd: string;
  language: Language;
}

export interface Persona {
  path: string;
  /** Without its front matter, which is `header`. */
  text: string;
  header: string;
}

const ABSENT = ["ENOENT", "ENOTDIR", "ENAMETOOLONG"];
/** Also ends a circle of links. */
const MAX_DEPTH = 5;

/** A type may name a subfolder, but no name leads out of the folder that is searched. */
const staysInside = (name: string): boolean =>
  !name.includes("\0") &&
  name
    .replaceAll("\\", "/")
    .split("/")
    .every((part) => !["", ".", ".."].includes(part));

/** The Markdown files in and below a folder, through links. Hidden and unreadable folders are left out. */
function markdownFiles(folder: string, depth = MAX_DEPTH): string[] {
  if (depth === 0 || !existsSync(folder)) return [];
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      if (entry.name.startsWith(".")) return [];
      const path = `${folder}/${entry.name}`;
      if (entry.name.endsWith(".md")) return path;
      return entry.isFile() ? [] : markdownFiles(path, depth - 1);
    });
  } catch (error) {
    if (systemCode(error)) return [];
    throw error;
  }
}

const whoAmIFiles = (folder: string, agent: string): string[] =>
  markdownFiles(folder).filter((path) => path.endsWith(`/${agent}/WhoAmI.md`));

/** The user's personas of that name, in whichever folder of `<home>/agents`. */
export const ownPersonas = (agent: string, home: string): string[] => whoAmIFiles(join(home, "agents"), agent);

function readPersona(path: string): Persona | undefined {
  try {
    const { header, body } = splitFrontMatter(readText(path, LIMITS.textBytes));
    return { path, text: body, header };
  } catch (error) {
    if (ABSENT.includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** A file that cannot be read has no name, so it does not stop the search for another. */
function nameIn(path: string): string {
  try {
    return headerValue(readPersona(path)?.header ?? "", "name");
  } catch (error) {
    if (error instanceof WfeError || systemCode(error)) return "";
    throw error;
  }
}

/** In each folder, the file with that `name:`, which is how Claude Code finds it; else the one with that file name. */
function* claudeAgents(folders: string[], agent: string): Generator<string> {
  for (const folder of folders) {
    const named = markdownFiles(folder).find((path) => nameIn(path) === agent);
    yield named ?? join(folder, `${agent}.md`);
  }
}

/** The paths to try, in order. A folder is searched only when the paths before it have no file. */
function* candidates(agent: string, type: string | undefined, where: PersonaSearch): Generator<string> {
  if (!staysInside(agent)) return;
  const exactlyIn = (folder: string): string[] =>
    !type || staysInside(type) ? [join(folder, type ?? "", agent, "WhoAmI.md")] : [];
  yield* exactlyIn(join(where.home, "agents"));
  const own = ownPersonas(agent, where.home);
  if (own.length === 1) yield* own;
  const bundledFolder = join(packageFolder(), "personas", where.language);
  const bundled = exactlyIn(bundledFolder).filter(existsSync);
  // A cloned repository must not take over the personas of the bundled templates.
  const projects = bundled.length > 0 ? [] : projectFolders(where.cwd).map((folder) => join(folder, ".claude"));
  const folders = new Set([...projects, claudeFolder(), join(userHome(), ".claude")]);
  yield* claudeAgents(
    [...folders].map((folder) => join(folder, "agents")),
    agent,
  );
  yield* bundled;
  yield* whoAmIFiles(bundledFolder, agent);
}

/** The first persona of that name, or the paths at which there is none. One that cannot be read throws. */
export function findPersona(
  step: { agent: string; type?: string },
  where: PersonaSearch,
): Persona | { tried: string[] } {
  const tried: string[] = [];
  for (const path of candidates(step.agent, step.type, where)) {
    const persona = readPersona(path);
    if (persona) return persona;
    tried.push(path);
  }
  return { tried };
}
