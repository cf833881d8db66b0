// A persona's front matter. Much of it is not valid YAML and Claude Code still accepts it, so it is read line by line.

/** Front matter starts with a key; a Markdown rule does not. */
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
