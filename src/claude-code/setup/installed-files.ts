// The files that `wfe install` writes whole: copies of the plugin's files, with this machine's paths filled in.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { programFile, wfeHome } from "../../files/paths.ts";
import { shellWord } from "../../messages/escape-and-quote.ts";
import { defaultClaudeFolder, inClaudeFolder, LAUNCHER, pluginFolder, READER, SKILL } from "../installed-paths.ts";
import { filesNamed, realPath } from "./symlink-aware-files.ts";

export interface BundledFileToInstall {
  kind: "skill" | "launcher" | "reader" | "forwarder";
  path: string;
  bytes: Buffer;
  mode: number;
}

const FORWARDER = `${SKILL}/scripts/engine.py`;

/** Reads a file of the plugin, and replaces the value in each `name=…` line that `values` names. */
function pluginFile(path: string, values: Record<string, string> = {}): Buffer {
  const text = readFileSync(join(pluginFolder(), path), "utf8");
  return Buffer.from(
    text.replace(/^(\w+)( ?= ?).*$/gm, (line, name, sign) => (values[name] ? name + sign + values[name] : line)),
  );
}

/** Where the script that forwards `engine.py` calls to wfe goes: in the skill, and over each existing `engine.py`. */
function forwarderPaths(): string[] {
  const folders = [inClaudeFolder(SKILL), join(defaultClaudeFolder(), SKILL), join(wfeHome(), "workflows")];
  const paths = [inClaudeFolder(FORWARDER), ...folders.flatMap((folder) => filesNamed(/^engine\.py$/, folder, 2))];
  return paths.filter((path, at) => paths.findIndex((other) => realPath(other) === realPath(path)) === at);
}

export function installedFiles(): BundledFileToInstall[] {
  const launcher = pluginFile(LAUNCHER, { node: shellWord(process.execPath), program: shellWord(programFile()) });
  const forwarder = pluginFile(FORWARDER, { LAUNCHER: JSON.stringify(inClaudeFolder(LAUNCHER)) });
  return [
    { kind: "launcher", path: inClaudeFolder(LAUNCHER), bytes: launcher, mode: 0o755 },
    { kind: "skill", path: inClaudeFolder(`${SKILL}/SKILL.md`), bytes: pluginFile(`${SKILL}/SKILL.md`), mode: 0o644 },
    { kind: "reader", path: inClaudeFolder(READER), bytes: pluginFile(READER), mode: 0o644 },
    ...forwarderPaths().map(
      (path): BundledFileToInstall => ({ kind: "forwarder", path, bytes: forwarder, mode: 0o755 }),
    ),
  ];
}
