// Reads just enough shell to tell which programs a line runs. Whatever it does not fully understand, it refuses.

/** A program and its arguments, with the quotes taken off. */
export interface SimpleCommand {
  words: string[];
  /** Whether a word has a wildcard, which the shell may expand to a file name that looks like an option. */
  globs: boolean;
}

const TOKEN = new RegExp(
  [
    // Redirections that write no file.
    String.raw`(?<gap>[ \t]*(?<![^ \t])(?:2>&1|[12]?> ?/dev/null)(?=[ \t\n;|&]|$)|[ \t]+)`,
    String.raw`(?<joint>&&|\|\||[|;\n])`,
    "'(?<single>[^']*)'",
    // In double quotes `$` is plain only at the end, and a backslash only before an ordinary character.
    String.raw`"(?<double>(?:[^"$\\\x60]|\\[^"$\\\x60\n]|\$(?="))*)"`,
    String.raw`(?<bare>[\w@%+=:,./^~*?\u00a1-\uffff-])`,
  ].join("|"),
  "y",
);
const MAX_LINE_LENGTH = 20_000;

/** Splits a line into commands. Undefined if it has a substitution, variable, file redirection or subshell. */
export function simpleCommands(line: string): SimpleCommand[] | undefined {
  if (line.length > MAX_LINE_LENGTH) return undefined;
  let command: SimpleCommand = { words: [], globs: false };
  const commands = [command];
  let inWord = false;
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < line.length; ) {
    const token = TOKEN.exec(line)?.groups;
    if (!token) return undefined;
    if (token.joint) {
      command = { words: [], globs: false };
      commands.push(command);
    }
    const piece = token.single ?? token.double ?? token.bare;
    if (piece !== undefined) command.words.push((inWord ? command.words.pop() : "") + piece);
    if (token.bare === "*" || token.bare === "?") command.globs = true;
    inWord = piece !== undefined;
  }
  return commands.filter(({ words }) => words.length > 0);
}

const names = (text: string): Set<string> => new Set(text.split(" "));

/** Programs that cannot write or run anything, whatever their options. */
const ALWAYS_READ = names(
  "cat basename cmp cut diff dirname du echo grep head ls nl pwd realpath stat tail tr true wc",
);
const GIT_READS = names(
  "blame cat-file check-ignore describe diff diff-tree grep log ls-files ls-tree merge-base rev-list rev-parse shortlog show show-ref status",
);
/** Matches `--output`, `--open-files-in-pager` and `--ext-diff`, and the prefixes that git accepts for them. */
const GIT_WRITES = /^(?:--ou|--op|--ext|-[a-zA-Z]*O)/;
const GIT_LISTINGS =
  /^(?:branch(?: (?:-a|-r|-vv?|--all|--list|--show-current))*|tag(?: -l| --list)?|remote(?: -v)?|(?:stash|worktree) list)$/;

function gitOnlyReads(args: string[]): boolean {
  const [first = "", ...rest] = args;
  if (first === "--no-pager" || first === "--no-optional-locks") return gitOnlyReads(rest);
  if (first === "-C") return gitOnlyReads(rest.slice(1));
  return GIT_READS.has(first) ? !rest.some((arg) => GIT_WRITES.test(arg)) : GIT_LISTINGS.test(args.join(" "));
}

export function onlyReads({ words: [program = "", ...args], globs }: SimpleCommand): boolean {
  if (ALWAYS_READ.has(program)) return true;
  if (globs) return false;
  switch (program) {
    case "cd":
      return args.length === 1 && args[0] !== "-";
    case "git":
      return gitOnlyReads(args);
    case "find":
      return !args.some((arg) => /^-(?:exec|ok|delete|fprint|fls)/.test(arg));
    case "rg":
      return !args.some((arg) => /^--(?:pre|hostname-bin)/.test(arg));
    case "sort":
      return args.every((arg) => /^(?:-[fhnruV]+$|-k[\d,]+$|[^-])/.test(arg));
    case "uniq":
      return args.every((arg) => /^-[cdiu]+$/.test(arg));
    case "sed":
      return args[0] === "-n" && /^\d+(?:,\d+)?p$/.test(args[1] ?? "") && !args.slice(2).some((arg) => arg[0] === "-");
    default:
      return false;
  }
}
