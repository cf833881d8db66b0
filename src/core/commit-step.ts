// Recognises the agent steps whose `verify` has the engine commit.
import { asWritten, type CommandLine, type Step } from "./workflow.ts";

const lineText = (line: CommandLine): string => ("shell" in line ? line.shell : line.argv.map(asWritten).join(" "));

/** The `verify` of an agent step as one text, whether it is a list of words or shell. Empty if there is none. */
export const verifyText = (step: Step): string => (step.kind === "agent" && step.verify ? lineText(step.verify) : "");

/** The same for the `run` of a command step. */
export const runText = (step: Step): string => (step.kind === "command" ? lineText(step.run) : "");

/** Whether the step's `verify` is `wfe commit` and nothing else. */
export const isCommitStep = (step: Step): boolean => /^wfe +commit(?: [^;&|\n]*)?$/.test(verifyText(step).trim());

/** Whether the step's `verify` commits with the report's summary as the message, alone or among other commands. */
export const commitsWithSummary = (step: Step): boolean =>
  /(?:^|[\s;&|(])wfe +commit(?![\w-])(?![^;&|\n]* (?:-m|--message))/.test(verifyText(step));

/** Whether the step's `verify` calls `wfe commit` or `wfe committed` and nothing else. That is no check of the work. */
export const onlyCommits = (step: Step): boolean =>
  /^wfe +commit(?:ted)?(?: [^;&|\n]*)?$/.test(verifyText(step).trim());

/** A command as people know it: a shell's script alone, or else its words. Blank if it does nothing. */
export function commandText(argv: string[]): string {
  const [program = "", flags = "", script = ""] = argv;
  const isScript = argv.length === 3 && /(^|\/)(ba|da|z)?sh$/.test(program) && /^-[a-z]*c$/.test(flags);
  return (isScript ? script : argv.join(" ")).trim();
}
