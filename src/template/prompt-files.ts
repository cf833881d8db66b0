// Reads a step's `prompt_file`, whose text then counts as the step's `prompt_template`.
import { dirname, resolve } from "node:path";
import { LIMITS } from "../core/limits.ts";
import { readNamedFile } from "../files/decode.ts";
import { expandTilde } from "../files/paths.ts";
import { words } from "../messages/localization.ts";
import { asWfeError } from "../messages/wfe-error.ts";
import { FaultCollector, keyIsIgnored } from "../yaml/fault-collector.ts";
import { keySpan } from "../yaml/schema.ts";
import type { YamlScalar } from "../yaml/tree.ts";
import { KINDS, type WrittenStep } from "./key-declarations.ts";

const IF_MISSING = words("give the path from this template's folder", "请写出从本模板所在目录算起的路径");

function openPromptFile(
  name: YamlScalar,
  faults: FaultCollector,
  known: Map<string, FaultCollector>,
): FaultCollector | undefined {
  if (name.text.includes("{{")) {
    return faults.error(
      name,
      words("the path of a prompt file cannot hold variables", "提示词文件的路径不能包含变量"),
      words("put the variables into the file's text", "请把变量写在该文件的内容里"),
    );
  }
  const path = resolve(dirname(faults.path), expandTilde(name.text));
  try {
    if (!known.has(path))
      known.set(path, new FaultCollector(path, readNamedFile(path, LIMITS.templateBytes, IF_MISSING)));
  } catch (error) {
    const { what, remedy = what } = asWfeError(error);
    return faults.error(name, what, remedy);
  }
  if (known.get(path)?.text.trim()) return known.get(path);
  return faults.error(
    name,
    words(`${path} is empty`, `${path} 是空的`),
    words("write the step's task in it", "请在其中写下该步骤的任务"),
  );
}

/** Gives the files that were read. Each collects the faults that are found in its text. */
export function readPromptFiles(steps: WrittenStep[], faults: FaultCollector): FaultCollector[] {
  const files = new Map<string, FaultCollector>();
  for (const step of steps) {
    if (!step.prompt_file) continue;
    if (step.prompt_template) {
      faults.warn(
        keySpan(step, "prompt_file"),
        keyIsIgnored(
          words('"prompt_file" stands beside "prompt_template"', "「prompt_file」与「prompt_template」同时出现"),
        ),
        words("keep one of them", "请只保留一个"),
      );
    }
    if (KINDS.some((kind) => step[kind] !== undefined)) continue;
    const file = openPromptFile(step.prompt_file, faults, files);
    step.promptFaults = file;
    if (file) step.prompt_template = { kind: "text", text: file.text, plain: false, at: 0, end: file.text.length };
    else step.misread = [...(step.misread ?? []), "prompt_template"];
  }
  return [...files.values()];
}
