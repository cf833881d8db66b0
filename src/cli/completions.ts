// What may come next on a command line, as the commands' own declarations say.
import { commands } from "virtual:commands";
import { type Candidate, candidatesFor } from "../terminal/candidates.ts";
import type { Command, Flag } from "./command.ts";

/** Where `usage` has to be vague, because the first argument decides what follows. */
const SUBCOMMANDS = new Map([
  ["session start", "<start> <template> [k=v…]"],
  ["session report", "<report> <ticket> <completed|rejected|failed>"],
  ["session next", "<next> <run>"],
  ["session resume", "<resume> <run>"],
]);

const bare = (placeholder: string): string => placeholder.replace(/^[<[]|…?[>\]]$/g, "");

async function commandNames(): Promise<Candidate[]> {
  const all = await Promise.all([...commands].map(async ([word, load]) => ({ word, ...(await load()).command })));
  return all.filter(({ group }) => group !== "internal").map(({ word, summary }) => ({ word, about: summary }));
}

function flagCalled({ flags = {} }: Command, word: string): [string, Flag] | undefined {
  return Object.entries(flags).find(([name, { short }]) => word === `--${name}` || (short && word === `-${short}`));
}

/** `typed` follows the program's name, and ends with the word under the cursor. The caller drops those that do not match. */
export async function completions(typed: string[]): Promise<Candidate[]> {
  const [name = "", ...before] = typed.slice(0, -1);
  const current = typed.at(-1) ?? "";
  if (typed.length < 2 || (name === "help" && before.length === 0)) return commandNames();
  const command = (await commands.get(name)?.())?.command;
  if (!command) return [];
  const takesNext = (word = ""): boolean => flagCalled(command, word)?.[1].value?.startsWith("<") === true;
  const args = before.filter((word, at) => !(command.flags && word.startsWith("-")) && !takesNext(before[at - 1]));
  const places = (SUBCOMMANDS.get(`${name} ${args[0]}`) ?? command.usage).split(" ");
  const given = (wanted: string): string | undefined => args[places.map(bare).indexOf(wanted)];
  const context = { current, args, template: given("template"), run: given("run") };

  const attached = /^(--[^=]+)=(.*)$/s.exec(current);
  const [flagName, flag] = flagCalled(command, attached?.[1] ?? before.at(-1) ?? "") ?? [];
  if (flagName && flag?.value && (attached || takesNext(before.at(-1)))) {
    const inner = { ...context, current: attached?.[2] ?? current };
    const values = (await candidatesFor(bare(flag.value), inner)) ?? (await candidatesFor(flagName, inner)) ?? [];
    return values.map((value) => ({ ...value, word: (attached ? `${attached[1]}=` : "") + value.word }));
  }
  if (current.startsWith("-")) {
    const flags = Object.entries(command.flags ?? {}).filter(
      ([flag, { repeats }]) => repeats || !before.includes(`--${flag}`),
    );
    return [...flags.map(([flag, { help }]) => ({ word: `--${flag}`, about: help })), { word: "--help" }];
  }
  const place = places[args.length] ?? places.findLast((each) => each.includes("…")) ?? "";
  return (await candidatesFor(bare(place), context)) ?? [];
}
