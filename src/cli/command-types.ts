import type { Localized } from "../messages/localization.ts";
import type { CliOutput } from "./output.ts";

export interface FlagDefinition {
  /** The value's placeholder in the help, such as `<n>`. A switch has none. Square brackets mark an optional value. */
  value?: string;
  short?: string;
  repeats?: boolean;
  help: Localized;
}

/** The flags that were given. */
export interface ParsedFlags {
  has(name: string): boolean;
  text(name: string): string | undefined;
  all(name: string): string[];
  /** Throws a usage error unless the value is a number of at least `min`, and a whole one unless `fractional`. */
  number(name: string, bounds?: { min?: number; fractional?: boolean }): number | undefined;
}

export interface CommandInvocation {
  /** The positional arguments. Their number has been checked against the command's `usage`. */
  args: string[];
  flags: ParsedFlags;
  out: CliOutput;
}

/** A subcommand of `wfe`. Each file in `commands/` exports one as `command`, and the file's name is its name. */
export interface CliCommand {
  /** The heading under which `wfe --help` lists the command. `internal` commands are not listed. */
  group: "run" | "inspect" | "author" | "setup" | "serve" | "agent" | "internal";
  /** The arguments, as `<needed>`, `[optional]` and `[many…]`. Tab completion reads their names. */
  usage: string;
  summary: Localized;
  example: string;
  /** A command with no `flags` takes text that starts with a dash as an argument, and does not read the settings first. */
  flags?: Record<string, FlagDefinition>;
  /** Returns the exit status, or nothing for success. */
  run(call: CommandInvocation): Promise<number> | Promise<void> | number | void;
}

export const JSON_FLAG: FlagDefinition = { help: { en: "Print JSON", zh: "输出 JSON" } };
