// Temporal's SDK is an optional peer dependency: only the modules behind these checks import it.

import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";

const VERSION = "1.28";
const PACKAGES = { client: ["client"], worker: ["client", "worker", "workflow", "activity"] };

function isInstalled(name: string): boolean {
  try {
    return Boolean(require.resolve(`@temporalio/${name}`));
  } catch {
    return false;
  }
}

export function requireSdk(role: keyof typeof PACKAGES): void {
  if (PACKAGES[role].every(isInstalled)) return;
  const command = `npm install -g ${PACKAGES[role].map((name) => `@temporalio/${name}@${VERSION}`).join(" ")}`;
  throw new WfeError(
    "no-temporal-sdk",
    words("This needs Temporal's SDK, which is not installed.", "此操作需要 Temporal 的 SDK，但尚未安装。"),
    words(
      `Install it beside wfe (without -g if wfe is a project's dependency): ${command}`,
      `请将它与 wfe 安装在一处（若 wfe 是项目的依赖，则去掉 -g）：${command}`,
    ),
  );
}
