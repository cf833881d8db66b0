import { checkIntegration, checkMachine, collapseIfNotInstalled } from "../../claude-code/setup/doctor.ts";
import { EXIT } from "../../messages/error.ts";
import { words } from "../../messages/words.ts";
import { type CliCommand, JSON_FLAG } from "../command.ts";

const SIGNS = { ok: "✓", warning: "!", fault: "✗" };

export const command: CliCommand = {
  group: "setup",
  usage: "",
  summary: words("Check the set-up, and say how to cure what is missing", "检查安装情况，并给出修复办法"),
  example: "wfe doctor",
  flags: { json: JSON_FLAG },
  async run({ flags, out }) {
    const [machine, integration] = [await checkMachine(), await checkIntegration()];
    const checks = [...machine, ...(flags.has("json") ? integration : collapseIfNotInstalled(integration))].map(
      ({ check, level, what, cure }) => ({
        check,
        level,
        message: out.text(what),
        cure: cure ? out.text(cure) : null,
      }),
    );
    const ok = checks.every(({ level }) => level !== "fault");
    if (flags.has("json")) out.json({ ok, checks });
    else
      for (const { level, message, cure } of checks)
        out.print(`${SIGNS[level]} ${message}${cure ? `\n  ${cure}` : ""}`);
    return ok ? EXIT.done : EXIT.failed;
  },
};
