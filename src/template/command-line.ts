// Reads a `run` or a `verify`. No value is ever spliced into shell text.
import type { CommandLine, TemplateString } from "../core/workflow.ts";
import { words } from "../messages/words.ts";
import { forExample } from "../yaml/faults.ts";
import { keyOf } from "../yaml/record.ts";
import { either, list, text } from "../yaml/schema.ts";
import type { YamlMapping, YamlScalar } from "../yaml/tree.ts";
import type { StepBuildContext } from "./kinds/kind.ts";

export const COMMAND_LINE = either("list", list(text, "[npm, test]"), text);

export function commandLine(
  key: string,
  written: YamlScalar | YamlScalar[],
  step: { node: YamlMapping },
  { location, faults, variables }: StepBuildContext,
): CommandLine {
  if (!(Array.isArray(written) ? written[0] : written)?.text.trim()) {
    faults.error(
      keyOf(step, key),
      words(`"${key}" names no program`, `「${key}」没有写程序`),
      forExample(`${key}: [npm, test]`),
    );
  }
  const shellText = (script: YamlScalar, parts: TemplateString, severity: "error" | "warning"): void => {
    const source = parts.find((part) => typeof part !== "string")?.source;
    if (source === undefined) return;
    const at = script.text.indexOf(source, script.text.indexOf("{{"));
    const spellings = [`${key}: [program, "{{ ${source} }}"]`, `env: { VALUE: "{{ ${source} }}" }`];
    faults.add(
      severity,
      faults.within(script, { at, end: at + source.length }),
      words("a variable in shell text could run as a command", "写在 shell 文本里的变量可能被当成命令执行"),
      words(
        `write ${spellings[0]}, or set ${spellings[1]} and use "$VALUE"`,
        `请写成 ${spellings[0]}，或设置 ${spellings[1]} 后使用 "$VALUE"`,
      ),
    );
  };
  if (!Array.isArray(written)) {
    const parts = variables.templateString(written, location);
    shellText(written, parts, "error");
    return { shell: parts.join("") };
  }
  const argv = written.map((word) => variables.templateString(word, location));
  const [program, flags, script] = written;
  const isShell = /(^|\/)(ba|da|z)?sh$/.test(program?.text ?? "") && /^-[a-z]*c$/.test(flags?.text ?? "");
  // A variable that is the whole script is a command by intent.
  if (isShell && script && argv[2] && argv[2].length > 1) shellText(script, argv[2], "warning");
  return { argv };
}
