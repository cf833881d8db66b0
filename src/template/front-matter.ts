// Reads a persona's front matter. Claude Code accepts front matter that is not valid YAML, and many personas rely on
// that, so it is read line by line and not by the YAML library.

/** Splits a Markdown file into front matter and body. A leading `---` that no key follows is only a horizontal rule. */
export function splitFrontMatter(text: string): { header: string; body: string } {
  const hasKey =
    text.startsWith("---") && /^---[ \t]*\n(?:[ \t]*(?:#.*)?\n){0,20}(?:---|[\w\u3400-\u9fff"'-]+ ?[:：])/.test(text);
  const end = hasKey && /\n(?:---|\.\.\.)[ \t]*(?:\n+|$)/.exec(text);
  if (!end) return { header: "", body: text };
  return { header: text.slice(0, end.index), body: text.slice(end.index + end[0].length) };
}

/** The value of a top-level key on one line, without comments and quotes. A list keeps its dashes or brackets. */
export function headerValue(header: string, key: "name" | "model" | "tools" | "disallowedTools"): string {
  const [, value = ""] = new RegExp(`^["']?${key}["']? ?[:：](.*(?:\\n(?:[ \\t#-].*)?$)*)`, "m").exec(header) ?? [];
  return value
    .replace(/(?:^|[ \t])#.*/gm, "")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^[>|][+-]? /, "")
    .replace(/^(["'])(.*)\1$/, "$2");
}
