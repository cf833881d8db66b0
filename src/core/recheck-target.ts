// Finds the step that a `wfe commit --recheck STEP` in a template names.
import { asWritten, type CommandLine, type Step } from "./workflow.ts";

/** Quoted words before the flag are passed over whole, since a commit message may mention it. */
const IN_SHELL_TEXT =
  /(?:^|[\s;&|(])wfe +commit +(?:[^;&|\n"']|"[^"]*"|'[^']*')*?--recheck[= ]+(?:"([^"]*)"|'([^']*)'|([^\s;&|)]+))/;

/** The name as it is written, so it may hold a variable. Undefined if the command is no such call. */
export function recheckTargetIn(line: CommandLine): string | undefined {
  if ("shell" in line) return IN_SHELL_TEXT.exec(line.shell)?.slice(1).join("");
  const argv = line.argv.map(asWritten);
  const at = argv.findLastIndex((word) => /^--recheck(=|$)/.test(word));
  if (argv[0] !== "wfe" || argv[1] !== "commit" || at < 0) return undefined;
  return argv[at] === "--recheck" ? (argv[at + 1] ?? "") : argv[at]?.slice("--recheck=".length);
}

export const recheckedStepOf = (step: Step): string | undefined =>
  step.kind === "agent" && step.verify ? recheckTargetIn(step.verify) : undefined;
