import { checkIntegration, checkMachine, collapseIfNotInstalled } from "../../claude-code/setup/doctor.ts";
import { words } from "../../messages/localization.ts";
import { EXIT } from "../../messages/wfe-error.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

const SIGNS = { ok: "✓", warning: "!", fault: "✗" };

export const command: CliCommand = {
  group: "setup",
  usage: "",
  summary: words("Check the set-up, and say how to cure what is missing", "检查安装情况，并给出修复办法"),
  example: "wfe doctor",
  flags: { json: JSON_FLAG },
  async run({ flags, out }) {
    const [machine, integration] = [await checkMachine(), await checkIntegration()];
    const findings = [...machine, ...(flags.has("json") ? integration : collapseIfNotInstalled(integration))];
    const ok = findings.every(({ level }) => level !== "fault");
    const checks = findings.map(({ check, level, what, cure }) => {
      return { check, level, message: out.text(what), cure: cure ? out.text(cure) : null };
    });
    const lines = checks.map(({ level, message, cure }) => `${SIGNS[level]} ${message}${cure ? `\n  ${cure}` : ""}`);
    if (flags.has("json")) out.json({ ok, checks });
    else out.print(lines.join("\n"));
    return ok ? EXIT.done : EXIT.failed;
  },
};
