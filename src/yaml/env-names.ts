import { words } from "../messages/words.ts";
import type { Faults } from "./faults.ts";
import type { YamlScalar } from "./tree.ts";

/** Reports each key of an `env` that cannot name an environment variable. */
export function checkVariableNames(env: { key: YamlScalar }[], faults: Faults): void {
  for (const { key } of env) {
    if (/^[A-Za-z_]\w*$/.test(key.text)) continue;
    faults.error(
      key,
      words(`"${key.text}" cannot name an environment variable`, `「${key.text}」不能用作环境变量名`),
      words("use letters, digits and _, and no digit first", "请只用英文字母、数字和 _，且不以数字开头"),
    );
  }
}
