import type { Localized } from "../messages/words.ts";
import type { Output } from "./output.ts";

export interface Flag {
  /** What follows the flag, as in the help: `<n>`. A switch has none; `[address]` may be left out. */
  value?: string;
  short?: string;
  repeats?: boolean;
  help: Localized;
}

/** The flags that were given. */
export interface Flags {
  has(name: string): boolean;
  text(name: string): string | undefined;
  all(name: string): string[];
  /** Refuses anything but a number of at least `least`; a whole one unless `fractional`. */
  number(name: string, bounds?: { least?: number; fractional?: boolean }): number | undefined;
}

export interface Call {
  /** As many as `usage` allows. */
  args: string[];
  flags: Flags;
  out: Output;
}

/** Each file of `commands/` exports one as `command`, and the file's name is the command's. */
export interface Command {
  /** Its heading in `wfe --help`. `internal` ones are not listed. */
  group: "run" | "inspect" | "author" | "setup" | "serve" | "agent" | "internal";
  /** Its arguments: `<needed>`, `[optional]`, `[many…]`. Their number is checked, and completion reads their names. */
  usage: string;
  summary: Localized;
  example: string;
  /** Without flags, a command takes dash-led text as it is, and starts without reading the settings. */
  flags?: Record<string, Flag>;
  /** Gives the exit status. */
  run(call: Call): Promise<number> | number;
}

export const JSON_FLAG: Flag = { help: { en: "Print JSON", zh: "输出 JSON" } };
