const QUOTED = /'([^']*)'?|"((?:\\.|[^"\\])*)"?|\\(.?)/gs;
const WORD = /(?:'[^']*'?|"(?:\\.|[^"\\])*"?|\\.?|[^\s'"\\])+/gs;

/** The words of a command line that is still being typed, without their quotes. The last is the one under the cursor. */
export function wordsOfLine(line: string): string[] {
  const found = [...line.matchAll(WORD)];
  const last = found.at(-1);
  const unquoted = found.map(([word]) =>
    word.replace(
      QUOTED,
      (_, single?: string, double?: string, escaped = "") => single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped,
    ),
  );
  return last && last.index + last[0].length === line.length ? unquoted : [...unquoted, ""];
}
