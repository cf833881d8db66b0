// The inputs on the command line of `run`, `rerun` and `resume`.
import { LIMITS } from "../core/limits.ts";
import { readNamedFile } from "../files/decode.ts";
import { expandTilde } from "../files/paths.ts";
import { words } from "../messages/localization.ts";
import { splitPair } from "./argument-and-stdin-readers.ts";
import type { FlagDefinition } from "./command-types.ts";

export const INPUT_FILE_FLAG: FlagDefinition = {
  value: "<k=path>",
  repeats: true,
  help: words("Read an input from a file", "从文件读取一个输入"),
};

/** `pairs` are of the form `name=value`, and `files` of the form `name=path`. */
export function readInputs(pairs: string[], files: string[]): Map<string, string> {
  const inputs = new Map(pairs.map(splitPair));
  for (const [name, path] of files.map(splitPair)) inputs.set(name, readNamedFile(expandTilde(path), LIMITS.textBytes));
  return inputs;
}
