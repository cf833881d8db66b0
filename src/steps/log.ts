import { closeSync, openSync, writeFileSync } from "node:fs";
import { PRIVATE_FILE } from "../files/write.ts";
import { asWfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import { maskingStream } from "../secrets/mask.ts";
import type { RunContext } from "../store/context.ts";
import { logFile } from "../store/paths.ts";

/** Opens an attempt's log, which masks secrets. The file is created by the first output. */
export function openLog(
  context: RunContext,
  serial: number,
  secrets: string[],
): { write(text: string): void; close(): void } {
  let descriptor: number | undefined;
  let broken = false;
  const stream = maskingStream(secrets, (text) => {
    if (broken) return;
    try {
      descriptor ??= openSync(logFile(context.path, serial), "a", PRIVATE_FILE);
      writeFileSync(descriptor, text);
    } catch (error) {
      // The attempt goes on, because the agent's work is paid for and its result may still fit on the disk.
      broken = true;
      const { what } = asWfeError(error);
      context.warn(words(`A step's log ends early: ${what.en}`, `某步骤的日志未能写完：${what.zh}`));
    }
  });
  return {
    write: stream.write,
    close() {
      stream.end();
      if (descriptor !== undefined) closeSync(descriptor);
    },
  };
}
