// A user whose own templates or personas are in Chinese gets Chinese, whatever the locale of Claude Code's shell.
import { join } from "node:path";
import { LIMITS } from "../../core/limits.ts";
import { decodeText, readText } from "../../files/decode.ts";
import { settingsFile } from "../../files/paths.ts";
import { hasChinese } from "../../messages/localization.ts";
import { languageSetting } from "../../settings/load-settings.ts";
import { readSettings } from "../../settings/parse-settings.ts";
import { bytesOf, filesNamed, savedText } from "./symlink-aware-files.ts";

function holdsChinese(path: string): boolean {
  try {
    return hasChinese(readText(path, LIMITS.templateBytes));
  } catch {
    return false;
  }
}

/** wfe's settings file with `language: zh` added, if no language is set and one of the user's files is in Chinese. */
export async function settingsWithChinese(home: string): Promise<Buffer | undefined> {
  const own = [
    ...filesNamed(/\.ya?ml$/, join(home, "workflows/templates"), 0),
    ...filesNamed(/^WhoAmI\.md$/, join(home, "agents"), 2),
  ];
  if ((await languageSetting(home)) || !own.some(holdsChinese)) return undefined;
  const path = settingsFile(home);
  const { text, lineEnd, encode } = savedText(bytesOf(path) ?? Buffer.alloc(0));
  const edits = [
    `${text}${/(?:^|[\r\n])$/.test(text) ? "" : lineEnd}language: zh${lineEnd}`,
    text.replace(/^language: *$/m, "language: zh"),
    text.replace(/^\{/m, '{"language": "zh", '),
  ];
  for (const bytes of edits.map(encode)) {
    try {
      if ((await readSettings(decodeText(bytes, path), path)).language === "zh") return bytes;
    } catch {
      // The next edit may suit the file's YAML style. If none does, the file is faulty, and `wfe doctor` reports it.
    }
  }
  return undefined;
}
