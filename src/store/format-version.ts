import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";

/** The version of the run file and the journal. Later versions must still open the files in test/data/format-*. */
export const FORMAT = 2;

export function refuseNewerFormat(format: unknown, path: string): void {
  if (typeof format !== "number" || format <= FORMAT) return;
  throw new WfeError(
    "newer-format",
    words(
      `${path} has format ${format}, and this wfe reads up to format ${FORMAT}. It was left untouched.`,
      `${path} 的格式版本为 ${format}，当前 wfe 最高支持 ${FORMAT}。文件未作改动。`,
    ),
    words("Update workflow-engine.", "请升级 workflow-engine。"),
  );
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
