import { type Localized, words } from "../../messages/words.ts";
import type { InstallChange } from "./install.ts";

const ACTIONS: Record<InstallChange["action"], Localized> = {
  created: words("Created ", "已创建"),
  updated: words("Updated ", "已更新"),
  restored: words("Restored", "已恢复"),
  removed: words("Removed ", "已删除"),
};

export function changeWords({ path, action, backup }: InstallChange): Localized {
  const { en, zh } = ACTIONS[action];
  return words(
    `${en} ${path}${backup ? `\n         your version is kept in ${backup}` : ""}`,
    `${zh} ${path}${backup ? `\n       原文件已备份到 ${backup}` : ""}`,
  );
}
