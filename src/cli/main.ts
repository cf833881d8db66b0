// The CLI's entry point: loads the named command, parses its arguments, runs it and sets the exit status.
import { commands } from "virtual:commands";
import { asWfeError, EXIT, explain } from "../messages/wfe-error.ts";
import type { ParsedFlags } from "./command-types.ts";
import { CliOutput } from "./output.ts";

const NO_FLAGS: ParsedFlags = { has: () => false, text: () => undefined, all: () => [], number: () => undefined };

/** Whether `usage` allows this many arguments. */
function allowsArgumentCount(usage: string, count: number): boolean {
  const names = usage.split(" ").filter(Boolean);
  return count >= names.filter((name) => name.startsWith("<")).length && (count <= names.length || usage.includes("…"));
}

const loadHelp = () => import("./help.ts");

async function main([name = "", ...rest]: string[], out: CliOutput): Promise<number> {
  const load = commands.get(name);
  if (!load) return (await loadHelp()).withoutCommand(name, rest, out);
  const { command } = await load();
  if (rest[0] === "--help" || rest[0] === "-h") return (await loadHelp()).showHelp(name, command, out);
  // A command without flags always prints JSON, so `--json` is ignored, unless it could be part of a free text.
  const call = command.flags
    ? await (await import("./parse-flags.ts")).parseCommandLine(name, command, rest, out)
    : { args: command.usage.includes("…") ? rest : rest.filter((word) => word !== "--json"), flags: NO_FLAGS, out };
  if (call.flags.has("help")) return (await loadHelp()).showHelp(name, command, out);
  if (!allowsArgumentCount(command.usage, call.args.length)) throw (await loadHelp()).wrongUsage(name, command);
  const status = (await command.run(call)) ?? EXIT.done;
  // These commands write synchronously, so they can skip Node's orderly shutdown, which would add 5% to their time.
  if (command.group === "agent") process.exit(status);
  return status;
}

async function reportError(error: unknown, out: CliOutput): Promise<number> {
  if (!out.hasLanguage) await out.useConfiguredLanguage();
  const { mask, secretsIn } = await import("../secrets/mask.ts");
  const secrets = secretsIn(process.env);
  out.tell(mask(explain(error, out.language), secrets));
  if (process.env.WFE_DEBUG === "1" && error instanceof Error) out.tell(mask(error.stack ?? "", secrets));
  return asWfeError(error).code === "usage" ? EXIT.usage : EXIT.failed;
}

const out = new CliOutput();
main(process.argv.slice(2), out)
  .catch((error: unknown) => reportError(error, out))
  .then((status) => {
    process.exitCode = status;
  });
