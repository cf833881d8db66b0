// Runs a program to its end: passes its output on, and ends whatever processes it leaves behind.
import { statSync } from "node:fs";
import type { ProcessId } from "../core/host-facts.ts";
import type { Language } from "../core/workflow.ts";
import { type Localized, words } from "../messages/words.ts";
import { identifyProcess } from "./identity.ts";
import { OutputReader } from "./output-reader.ts";
import { exists } from "./process-table.ts";
import { endTree } from "./reap.ts";
import { type ProcessExit, type SpawnOptions, type StartedProcess, start } from "./spawn.ts";

/** How long output may still arrive from a process's children once it has exited. */
const LINGER_MS = 250;
/** Output is streamed only after this long. The output of a program that ends sooner is read in one go. */
const STREAM_AFTER_MS = 5;

export interface ProcessOptions extends SpawnOptions {
  signal?: AbortSignal;
  /** The language of `Exit.failure`; English unless given. */
  language?: Language;
  /** The advice to give if the program is not found, in place of "Install it". */
  ifMissing?: Localized;
  /** Looks for processes that left the group even after exit 0, which costs a scan of all processes. */
  sweep?: boolean;
  onStdout(text: string): void;
  onStderr(text: string): void;
  onSpawn?(id: ProcessId): void;
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function whyNotStarted(error: NodeJS.ErrnoException, { argv, cwd, env, ifMissing }: ProcessOptions): Localized {
  const [program] = argv;
  if (!program) return words("The command names no program.", "命令没有指定程序。");
  if ([...argv, ...Object.entries(env).flat()].some((text) => text.includes("\0")))
    return words(
      `Cannot start "${program}": an argument or a variable holds a NUL character. Pass such data in a file.`,
      `无法启动「${program}」：参数或环境变量中含有 NUL 字符。请改用文件传递这类数据。`,
    );
  if (!isFolder(cwd))
    return words(
      `Cannot start "${program}": the folder ${cwd} does not exist.`,
      `无法启动「${program}」：目录 ${cwd} 不存在。`,
    );
  switch (error.code) {
    case "ENOENT":
      return words(
        `The program "${program}" was not found. ${ifMissing?.en ?? "Install it, or put it on PATH."}`,
        `找不到程序「${program}」。${ifMissing?.zh ?? "请先安装，或把它加入 PATH。"}`,
      );
    case "EACCES":
      return words(
        `Cannot start "${program}": permission denied. Check that it is an executable file.`,
        `无法启动「${program}」：没有权限。请确认它是可执行文件。`,
      );
    case "E2BIG":
      return words(
        `Cannot start "${program}": an argument or a variable is too long for the system. Pass long text in a file.`,
        `无法启动「${program}」：参数或环境变量超过了系统的长度上限。请改用文件传递长文本。`,
      );
    default:
      return words(`Cannot start "${program}": ${error.message}`, `无法启动「${program}」：${error.message}`);
  }
}

/** Whether the pipes closed in time. Output that is already in the pipes is read first, however late the timer fires. */
function closesSoon(closed: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => setImmediate(() => setImmediate(resolve, false)), LINGER_MS);
    closed.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}

async function supervise(child: StartedProcess, options: ProcessOptions): Promise<ProcessExit> {
  const { pid: group, stdout, stderr } = child;
  // If this process carries the same tag, so do other children of the step that started it, and those must be spared.
  const tag = options.env.WFE_ATTEMPT === process.env.WFE_ATTEMPT ? undefined : options.env.WFE_ATTEMPT;
  let termination: Promise<void> | undefined;
  const faults: unknown[] = [];
  const terminate = (): void => {
    termination ??= endTree({ tag, group }).catch((fault) => {
      faults.push(fault);
      child.kill();
    });
  };
  const guarded = (action: () => void): void => {
    try {
      if (faults.length === 0) action();
    } catch (fault) {
      faults.push(fault);
      terminate();
    }
  };

  const outputs = [
    new OutputReader(stdout, (text) => guarded(() => options.onStdout(text))),
    new OutputReader(stderr, (text) => guarded(() => options.onStderr(text))),
  ];
  const streamTimer = setTimeout(() => {
    for (const output of outputs) output.stream();
  }, STREAM_AFTER_MS);
  // A program is free not to read its input.
  child.stdin?.on("error", () => {});
  options.signal?.addEventListener("abort", terminate);
  if (options.signal?.aborted) terminate();
  guarded(() => {
    const id = options.onSpawn && identifyProcess(group);
    if (id) options.onSpawn?.(id);
    if (typeof options.stdin === "string") child.stdin?.end(options.stdin);
    else if (child.stdin) options.stdin?.pipe(child.stdin);
  });

  const exit = await child.exited;
  clearTimeout(streamTimer);
  const open = outputs.flatMap((output) => output.finish() ?? []);
  const closed = Promise.all(open);
  const drained = open.length === 0 || (await closesSoon(closed));
  if (!drained || exit.status !== 0 || options.sweep || exists(-group)) terminate();
  options.signal?.removeEventListener("abort", terminate);
  await termination;
  if (!drained && !(await closesSoon(closed))) for (const output of outputs) output.abandon();
  if (faults.length > 0) throw faults[0];
  return exit;
}

/**
 * Runs a program in a process group of its own, passing its output on as it comes. Settles only when the program and
 * what it left behind are gone. If a callback throws, the processes are ended and the promise rejects with that fault.
 */
export async function runProcess(options: ProcessOptions): Promise<ProcessExit> {
  if (options.signal?.aborted) return { status: null, signal: null };
  let child: StartedProcess;
  try {
    child = await start(options);
  } catch (error) {
    const failure = whyNotStarted(error as NodeJS.ErrnoException, options)[options.language ?? "en"];
    return { status: null, signal: null, failure };
  }
  return supervise(child, options);
}
