// Tab completion: what may come next on a command line, worked out from each command's `usage` and `flags`.
import { commands } from "virtual:commands";
import { type CompletionCandidate, candidatesFor } from "../terminal/completion-candidates.ts";
import type { CliCommand, FlagDefinition } from "./command-types.ts";

/** The usage of each `session` subcommand. The command's own `usage` is too vague to complete from. */
const SUBCOMMANDS = new Map([
  ["session start", "<start> <template> [k=v…]"],
  ["session report", "<report> <ticket> <completed|rejected|failed|question>"],
  ["session next", "<next> <run>"],
  ["session resume", "<resume> <run> [k=v…]"],
]);

const placeholderName = (placeholder: string): string => placeholder.replace(/^[<[]|…?[>\]]$/g, "");

async function commandNames(): Promise<CompletionCandidate[]> {
  const all = await Promise.all([...commands].map(async ([word, load]) => ({ word, ...(await load()).command })));
  return all.filter(({ group }) => group !== "internal").map(({ word, summary }) => ({ word, about: summary }));
}

function flagCalled({ flags = {} }: CliCommand, word: string): [string, FlagDefinition] | undefined {
  return Object.entries(flags).find(([name, { short }]) => word === `--${name}` || (short && word === `-${short}`));
}

/** `typed` is the words after `wfe`, up to the one under the cursor. The caller drops candidates that do not match it. */
export async function completions(typed: string[]): Promise<CompletionCandidate[]> {
  const [name = "", ...before] = typed.slice(0, -1);
  const current = typed.at(-1) ?? "";
  if (typed.length < 2 || (name === "help" && before.length === 0)) return commandNames();
  const command = (await commands.get(name)?.())?.command;
  if (!command) return [];
  const takesNext = (word = ""): boolean => flagCalled(command, word)?.[1].value?.startsWith("<") === true;
  const args = before.filter((word, at) => !(command.flags && word.startsWith("-")) && !takesNext(before[at - 1]));
  const placeholders = (SUBCOMMANDS.get(`${name} ${args[0]}`) ?? command.usage).split(" ");
  const given = (wanted: string): string | undefined => args[placeholders.map(placeholderName).indexOf(wanted)];
  const context = { current, args, template: given("template"), run: given("run"), step: given("step") };

  const attached = /^(--[^=]+)=(.*)$/s.exec(current);
  const [flagName, flag] = flagCalled(command, attached?.[1] ?? before.at(-1) ?? "") ?? [];
  if (flagName && flag?.value && (attached || takesNext(before.at(-1)))) {
    const inner = { ...context, current: attached?.[2] ?? current };
    const values =
      (await candidatesFor(placeholderName(flag.value), inner)) ?? (await candidatesFor(flagName, inner)) ?? [];
    return values.map((value) => ({ ...value, word: (attached ? `${attached[1]}=` : "") + value.word }));
  }
  if (current.startsWith("-")) {
    const flags = Object.entries(command.flags ?? {}).filter(
      ([flag, { repeats }]) => repeats || !before.includes(`--${flag}`),
    );
    return [...flags.map(([flag, { help }]) => ({ word: `--${flag}`, about: help })), { word: "--help" }];
  }
  const placeholder = placeholders[args.length] ?? placeholders.findLast((each) => each.includes("…")) ?? "";
  return (await candidatesFor(placeholderName(placeholder), context)) ?? [];
}
