// A rough parser of shell lines, for the guards. It may miss a command, but must never see one that is not there.
import { resolve } from "node:path";
import { expandTilde } from "../../files/paths.ts";

const HEREDOC = /<<-?\s*(['"]?)(\w+)\1([^\n]*)\n.*?^\s*\2$/gms;
const TOKEN = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|[^\s;&|()'"])+|[;&|()\n]/gs;
/** Words that may come before a program's name. */
const PRELUDE = /^(?:\w+=.*|if|then|else|elif|do|while|until|time|env|command|exec|sudo|[!{])$/s;

/** Splits a shell line into commands, each as its program and arguments without their quotes. */
export function commandsOf(line: string): string[][] {
  const commands: string[][] = [[]];
  for (const [token] of line.replace(HEREDOC, "$3").matchAll(TOKEN)) {
    const words = commands.at(-1) as string[];
    if (/^[;&|()\n]$/.test(token)) commands.push([]);
    else if (words.length > 0 || !PRELUDE.test(token)) words.push(token.replace(/['"]/g, ""));
  }
  return commands.filter((words) => words.length > 0);
}

/** The folders in which the commands call `git commit`. */
export function commitFolders(commands: string[][], start: string): string[] {
  let cwd = start;
  return commands.flatMap(([program = "", ...args]) => {
    if (program === "cd") cwd = resolve(cwd, expandTilde(args[0] ?? "~"));
    if (!/(?:^|\/)git$/.test(program)) return [];
    let folder = cwd;
    while (args[0]?.startsWith("-")) {
      const flag = args.shift();
      if (flag === "-C") folder = resolve(folder, expandTilde(args.shift() ?? ""));
      else if (flag === "-c") args.shift();
    }
    return args[0] === "commit" ? folder : [];
  });
}
