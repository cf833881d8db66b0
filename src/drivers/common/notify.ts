import { LIMITS } from "../../core/limits.ts";
import type { NotifyEventName } from "../../core/run-status.ts";
import { readText } from "../../files/decode.ts";
import { settingsFile } from "../../files/paths.ts";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { asWfeError } from "../../messages/wfe-error.ts";
import { mask, secretsIn } from "../../secrets/mask.ts";
import { loadSettings } from "../../settings/load-settings.ts";
import { summarise } from "../../store/listing.ts";
import type { RunContext } from "../../store/run-context.ts";

const TIMEOUT_MS = 10_000;
const MAX_STDERR = 65_536;

/** The `notify` command of the settings. Faulty settings are passed over here, unless the file mentions `notify`. */
async function programOf(home: string): Promise<string[] | undefined> {
  try {
    return (await loadSettings(home)).notify;
  } catch (error) {
    if (/^[^#\n]*notify/m.test(readText(settingsFile(home), LIMITS.templateBytes))) throw error;
    return undefined;
  }
}

/** Gives the user's `notify` program one JSON line. If the program fails, that is a warning and does not affect the run. */
export async function notify({ path, run, warn }: RunContext, event: NotifyEventName): Promise<void> {
  let fault = "";
  try {
    const argv = await programOf(run.home);
    if (!argv?.length) return;
    const { runProcess } = await import("../../process/run-process.ts");
    const { status, failure } = await runProcess({
      argv,
      cwd: run.home,
      env: process.env as Record<string, string>,
      stdin: `${JSON.stringify({ event, run_path: path, ...summarise(path, run) })}\n`,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      onStdout: () => {},
      onStderr: (text) => {
        fault = (fault + text).slice(0, MAX_STDERR);
      },
    });
    if (status === 0) return;
    fault = failure ?? `${fault} (${status ?? "timeout"})`;
  } catch (error) {
    fault = asWfeError(error).message;
  }
  const shown = oneLine(mask(fault, secretsIn(process.env)), 400);
  warn(words(`notify failed: ${shown}`, `notify 执行失败：${shown}`));
}
