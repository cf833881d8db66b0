// Finds and reads the file of a step's persona.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../core/limits.ts";
import type { Language } from "../core/workflow.ts";
import { readText } from "../files/decode.ts";
import { claudeFolder, packageFolder, userHome } from "../files/paths.ts";
import { systemCode, WfeError } from "../messages/wfe-error.ts";
import { projectFolders } from "./project-folders.ts";

/** Splits a Markdown file into front matter and body. A leading `---` that no key follows is only a horizontal rule. */
function splitFrontMatter(text: string): { header: string; body: string } {
  const hasKey =
    text.startsWith("---") && /^---[ \t]*\n(?:[ \t]*(?:#.*)?\n){0,20}(?:---|[\w\u3400-\u9fff"'-]+ ?[:：])/.test(text);
  const end = hasKey && /\n(?:---|\.\.\.)[ \t]*(?:\n+|$)/.exec(text);
  if (!end) return { header: "", body: text };
  return { header: text.slice(0, end.index), body: text.slice(end.index + end[0].length) };
}

/**
 * Reads a top-level key, without comments and quotes. A list keeps its dashes or brackets. The YAML library is not
 * used, because many personas have front matter that is not valid YAML and that Claude Code accepts.
 */
export function headerValue(header: string, key: "name" | "model" | "tools" | "disallowedTools"): string {
  const [, value = ""] = new RegExp(`^["']?${key}["']? ?[:：](.*(?:\\n(?:[ \\t#-].*)?$)*)`, "m").exec(header) ?? [];
  return value
    .replace(/(?:^|[ \t])#.*/gm, "")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^[>|][+-]? /, "")
    .replace(/^(["'])(.*)\1$/, "$2");
}

/** How a step names its persona: `agent` is the name, and `type` the subfolder to try first. */
type PersonaNameAndFolder = { agent: string; type?: string };

/** What decides the folders in which personas are looked for. */
export interface PersonaSearchOptions {
  home: string;
  cwd: string;
  language: Language;
}

export interface Persona {
  path: string;
  /** The file's text without its front matter, which is in `header`. */
  text: string;
  header: string;
}

const ABSENT = ["ENOENT", "ENOTDIR", "ENAMETOOLONG"];
/** How deep folders are searched. The limit also ends a loop of symbolic links. */
const MAX_DEPTH = 5;

/** Whether a step's `agent` or `type` stays inside the folder that is searched. It may name a subfolder. */
const staysInside = (name: string): boolean =>
  !name.includes("\0") && name.split(/[/\\]/).every((part) => !["", ".", ".."].includes(part));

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

/** The `name:` in a persona's front matter. An unreadable file gives "", so that the search goes on. */
function nameIn(path: string): string {
  try {
    return headerValue(readPersona(path)?.header ?? "", "name");
  } catch (error) {
    if (error instanceof WfeError || systemCode(error)) return "";
    throw error;
  }
}

/** The paths to try, in order. A folder is searched only when the paths before it have no file. */
function* candidates({ agent, type }: PersonaNameAndFolder, search: PersonaSearchOptions): Generator<string> {
  if (!staysInside(agent)) return;
  const exactlyIn = (folder: string): string[] =>
    !type || staysInside(type) ? [join(folder, type ?? "", agent, "WhoAmI.md")] : [];
  yield* exactlyIn(join(search.home, "agents"));
  const own = ownPersonas(agent, search.home);
  if (own.length === 1) yield* own;
  const bundledFolder = join(packageFolder(), "personas", search.language);
  const bundled = exactlyIn(bundledFolder).filter(existsSync);
  // A cloned repository must not take over the personas of the bundled templates.
  const projects = bundled.length > 0 ? [] : projectFolders(search.cwd).map((folder) => join(folder, ".claude"));
  for (const folder of new Set([...projects, claudeFolder(), join(userHome(), ".claude")])) {
    // Claude Code finds an agent by the `name:` in its file, whatever the file is called.
    const named = markdownFiles(join(folder, "agents")).find((path) => nameIn(path) === agent);
    yield named ?? join(folder, "agents", `${agent}.md`);
  }
  yield* bundled;
  yield* whoAmIFiles(bundledFolder, agent);
}

/** Returns the first persona of that name, or else the paths that were tried. Throws if the file cannot be read. */
export function findPersona(name: PersonaNameAndFolder, search: PersonaSearchOptions): Persona | { tried: string[] } {
  const tried: string[] = [];
  for (const path of candidates(name, search)) {
    const persona = readPersona(path);
    if (persona) return persona;
    tried.push(path);
  }
  return { tried };
}
