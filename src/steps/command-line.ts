// Runs a `run` or a `verify`.
import { scopeOf } from "../brief/values.ts";
import { LIMITS } from "../core/limits.ts";
import type { CommandLine } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import { words } from "../messages/words.ts";
import { runProcess } from "../process/launch.ts";
import { maskingStream } from "../secrets/mask.ts";
import { logFile } from "../store/paths.ts";
import type { AttemptContext, Outcome } from "./attempt.ts";
import { Capture } from "./capture.ts";

const LONGEST_ERROR = 1024 * 1024;
/** What a shell gives for a program that it cannot run or find. That is no verdict on the work. */
const NOT_RUN = [126, 127];

async function argvOf({ context, node }: AttemptContext, line: CommandLine): Promise<string[]> {
  if ("shell" in line) return ["sh", "-ec", line.shell];
  const scope = scopeOf(context, node);
  const argv: string[] = [];
  for (const word of line.argv) argv.push(await render(word, scope));
  return argv;
}

/** As a shell's `$(…)` does. A regular expression would take quadratic time on a long run of blank lines. */
function withoutFinalNewlines(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n" || text[end - 1] === "\r") end -= 1;
  return text.slice(0, end);
}

/** On exit 0 the text is the program's stdout; else it is all that it printed, and how it ended. */
export async function runCommandLine(work: AttemptContext, line: CommandLine, stdin?: string): Promise<Outcome> {
  const { language } = work.context.run;
  const [stdout, everything] = [new Capture(LIMITS.textBytes), new Capture(LONGEST_ERROR)];
  const heard = (text: string): void => {
    everything.add(text);
    work.log(text);
  };
  // Each stream is masked by itself, and before it is cut: half a secret is no longer recognised.
  const streams = [
    maskingStream(work.secrets, (text) => {
      stdout.add(text);
      heard(text);
    }),
    maskingStream(work.secrets, heard),
  ] as const;
  const { status, signal, failure } = await runProcess({
    argv: await argvOf(work, line),
    cwd: work.cwd,
    env: work.env,
    stdin,
    language,
    signal: work.signal,
    onStdout: streams[0].write,
    onStderr: streams[1].write,
    onSpawn: (process) => work.note({ process }),
  });
  for (const stream of streams) stream.end();
  if (failure !== undefined) return { end: "crashed", text: failure };
  const log = logFile(work.context.path, work.serial);
  const gap = words(`[… shortened. The whole output is in ${log}]`, `[……已节略，完整输出见 ${log}]`)[language];
  if (status === 0 && !work.signal.aborted) return { end: "completed", text: withoutFinalNewlines(stdout.text(gap)) };
  const how =
    status === null
      ? words(`(ended by ${signal})`, `（被 ${signal} 终止）`)
      : words(`(exit status ${status})`, `（退出码 ${status}）`);
  const isVerdict = status !== null && !NOT_RUN.includes(status) && !work.signal.aborted;
  const output = withoutFinalNewlines(everything.text(gap));
  return { end: isVerdict ? "failed" : "crashed", text: `${output}${output && "\n"}${how[language]}` };
}
