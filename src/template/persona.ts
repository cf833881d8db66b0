import { statSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../core/limits.ts";
import type { Language } from "../core/workflow.ts";
import { readText } from "../files/decode.ts";
import { packageFolder, userHome } from "../files/places.ts";
import { systemCode } from "../messages/error.ts";

interface Where {
  home: string;
  cwd: string;
  language: Language;
}

const ABSENT = ["ENOENT", "ENOTDIR", "ENAMETOOLONG"];

/** A type may name a subfolder, but no name leads out of the folder that is searched. */
const staysInside = (name: string): boolean =>
  !name.includes("\0") &&
  name
    .replaceAll("\\", "/")
    .split("/")
    .every((part) => !["", ".", ".."].includes(part));

function placesOf(agent: string, type: string | undefined, { home, cwd, language }: Where): string[] {
  if (!staysInside(agent)) return [];
  const typed = [join(home, "agents"), join(packageFolder(), "personas", language)].flatMap((folder) =>
    !type || staysInside(type) ? join(folder, type ?? "", agent, "WhoAmI.md") : [],
  );
  return [...new Set([...typed, ...[cwd, userHome()].map((folder) => join(folder, ".claude/agents", `${agent}.md`))])];
}

/** Front matter is never parsed, since much of it is not valid YAML. It starts with a key; a Markdown rule does not. */
function withoutFrontMatter(text: string): string {
  if (!text.startsWith("---")) return text;
  if (!/^---[ \t]*\n(?:[ \t]*(?:#.*)?\n){0,20}(?:---|[\w\u3400-\u9fff"'-]+ ?[:：])/.test(text)) return text;
  const end = /\n(?:---|\.\.\.)[ \t]*(?:\n+|$)/.exec(text);
  return end ? text.slice(end.index + end[0].length) : text;
}

/** The first persona of that name, or the paths at which there is none. One that cannot be read throws. */
export function findPersona(
  step: { agent: string; type?: string },
  where: Where,
): { text: string; path: string } | { tried: string[] } {
  const tried = placesOf(step.agent, step.type, where);
  for (const path of tried) {
    try {
      if (!statSync(path, { throwIfNoEntry: false })) continue;
      return { text: withoutFrontMatter(readText(path, LIMITS.textBytes)), path };
    } catch (error) {
      if (!ABSENT.includes(systemCode(error) ?? "")) throw error;
    }
  }
  return { tried };
}
