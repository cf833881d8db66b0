import { closeSync, openSync, writeFileSync } from "node:fs";
import { PRIVATE_FILE } from "../files/write.ts";
import { asWfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import { maskingStream } from "../process/secrets.ts";
import { logFile } from "../store/paths.ts";
import type { Place } from "../store/place.ts";

/** An attempt's log, with secrets masked. The file appears with the first output. */
export function openLog(place: Place, serial: number, secrets: string[]): { write(text: string): void; close(): void } {
  let descriptor: number | undefined;
  let broken = false;
  const stream = maskingStream(secrets, (text) => {
    if (broken) return;
    try {
      descriptor ??= openSync(logFile(place.path, serial), "a", PRIVATE_FILE);
      writeFileSync(descriptor, text);
    } catch (error) {
      // Paid work goes on: its result may still find room.
      broken = true;
      const { what } = asWfeError(error);
      place.warn(words(`A step's log ends early: ${what.en}`, `某步骤的日志未能写完：${what.zh}`));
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
