// Finds a pipe that hides a command's failure: in `npm test | tail`, the shell gives only the exit status of `tail`.
import { type Localized, words } from "../messages/localization.ts";
import type { SourceProblem } from "../messages/source-problem.ts";

const names = (list: string): string => `(?:${list.trim().split(/\s+/).join("|")})(?![\\w.-])`;

/** Programs that pass text on and succeed, whatever it says. `grep PASS` and `jq -e` judge it, so they are not here. */
const PASSES_ON = new RegExp(
  `^(?:${names("tail head tee cat sed cut sort uniq tr wc less more nl fold column tac ts xcpretty")}|awk(?!.*\\bexit\\b)|grep(?= (?:.* )?-[a-zA-Z]*v))`,
  "s",
);

/** Programs that only produce text. Nobody runs them for their exit status. */
const ONLY_READS = new RegExp(
  `^(?:${names(`echo printf cat ls find grep rg sort uniq head tail cut tr sed awk wc seq date env printenv du df ps yes jq
    paste comm tac base64 stat uname pwd basename dirname tree fd for while done fi esac`)}|git (?!.*--(?:exit-code|check|quiet))(?:-[cC] \\S+ |--\\S+ )*${names(
    "log ls-files ls-tree diff status show branch tag rev-list rev-parse grep for-each-ref shortlog describe blame remote",
  )})`,
);

/** Quoted text, comments, here-documents and substitutions. A `|` in them is no pipe of this script. */
const NOT_SYNTAX =
  /\\.|'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|`[^`]*`|\$\((?:[^()]|\([^()]*\))*\)|(?<!\S)#[^\n]*|<<-? ?['"]?(\w+)['"]?[^\n]*\n.*?\n\s*\1(?!\w)/gs;

/** A pipeline, which may go on in the line after a `|`, and the `||` that follows it, if one does. */
const PIPELINE = /((?:[<>]&|&>|\|(?!\|)&?\s*|[^\n;&|])+)(\|\|)?/g;
const MAX_SCRIPT_CHARACTERS = 100_000;

/** A command without the keywords, variables and folder before its program's name. */
const fromProgram = (command: string): string =>
  command.replace(/^(?:[\s({]+|(?:then|else|do|time)\s|\w+=\S*\s)*(?:\S*\/)?/, "");

const CURE = words(
  'drop the pipe, since long output is shortened for you; or write [bash, -eo, pipefail, -c, "…"]',
  '请去掉管道，过长的输出会自动节略；或写成 [bash, -eo, pipefail, -c, "…"]',
);

const hides = (first: string, last: string): Localized =>
  words(
    `a pipe has the exit status of its last command, so "${last}" hides a failure of "${first}"`,
    `管道的退出码取自最后一条命令，因此「${last}」会掩盖「${first}」的失败`,
  );

/** The first such pipe in a shell script, with its offsets there. */
export function hiddenExitStatus(script: string): SourceProblem | undefined {
  if (!script.includes("|") || script.length > MAX_SCRIPT_CHARACTERS || /pipefail|PIPESTATUS/i.test(script))
    return undefined;
  const bare = script.replace(NOT_SYNTAX, (text) => (/^(?:#|\\\n)/.test(text) ? " " : "_").repeat(text.length));
  for (const { 1: pipeline = "", 2: orElse, index } of bare.matchAll(PIPELINE)) {
    const pipe = pipeline.lastIndexOf("|");
    // After `if` or before `|| true`, the author has chosen what the status means.
    const isIgnored = orElse && /^\s*(?:true|:)(?!\S)/.test(bare.slice(index + pipeline.length + 2).replace(";", " "));
    if (pipe < 0 || isIgnored || /^\s*(?:if|elif|while|until|case|!)\s|^[\w*| -]+\)/.test(pipeline)) continue;
    const end = index + pipeline.trimEnd().length;
    const last = fromProgram(script.slice(index + pipe + 1, end).replace(/^[&\s\\]+/, ""));
    const commands = pipeline.slice(0, pipe).split(/\|&?/);
    const judge = commands.find(
      (command) => !ONLY_READS.test(fromProgram(command)) && !PASSES_ON.test(fromProgram(command)),
    );
    if (judge === undefined || !PASSES_ON.test(last)) continue;
    const at = index + pipeline.indexOf(judge);
    const first = script.slice(at, at + judge.trimEnd().length).trim();
    const from = pipeline.slice(pipe).trimEnd().includes("\n") ? end - last.length : index + pipe;
    return { at: from, end, what: hides(first.slice(0, 60), last.split(/\s/)[0] ?? ""), cure: CURE };
  }
  return undefined;
}

/** The position of the script in a command such as `sh -ec SCRIPT`. Undefined for any other. */
export function scriptPosition([program = "", ...args]: string[]): number | undefined {
  const flag = args.findIndex((word) => /^-[a-z]*c$/.test(word));
  const isShell = /(^|\/)(ba|da|z)?sh$/.test(program) && flag >= 0;
  return isShell ? flag + 2 : undefined;
}

/** Like `scriptPosition`, unless the shell is started with `pipefail`. */
export const unguardedScriptPosition = (argv: string[]): number | undefined =>
  argv.includes("pipefail") ? undefined : scriptPosition(argv);
