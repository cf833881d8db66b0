import { words } from "../messages/words.ts";
import { type Exit, type Launch, runProcess } from "../process/launch.ts";
import { crashed, lastWords, STOPPED } from "./ends.ts";
import type { AgentCall, AgentEnd } from "./provider.ts";
import { Tail } from "./tail.ts";

/** How long an agent may take to exit once it has given its final answer. */
const GRACE_MS = 3000;

export interface AgentExit extends Exit {
  program: string;
  /** The end of what it wrote there. */
  stderr: string;
  /** It stayed alive after its final answer and was ended by us, so its status says nothing. */
  dismissed: boolean;
}

interface AgentLaunch extends Pick<Launch, "argv" | "stdin" | "onStdout"> {
  /** Added to the call's environment. */
  env?: Record<string, string>;
  onStderr?(text: string): void;
}

/** One process of an agent program: recorded, stopped with the call, and cleaned up after. */
export class AgentProcess {
  private readonly call: AgentCall;
  private readonly dismissal = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private gone = false;

  constructor(call: AgentCall) {
    this.call = call;
  }

  /** Says that the final answer is in: the process is ended unless it exits within the grace. */
  answered(): void {
    if (!this.gone) this.timer ??= setTimeout(() => this.dismissal.abort(), GRACE_MS);
  }

  /** Takes back `answered`: the agent has gone on working. */
  working(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  async run({ argv, stdin, env, onStdout, onStderr }: AgentLaunch): Promise<AgentExit> {
    const { call, dismissal } = this;
    const stop = (): void => dismissal.abort();
    if (call.signal.aborted) stop();
    call.signal.addEventListener("abort", stop);
    const stderr = new Tail(65_536);
    try {
      const exit = await runProcess({
        argv,
        stdin,
        cwd: call.cwd,
        env: { ...call.env, ...env },
        signal: dismissal.signal,
        language: call.language,
        sweep: true,
        onSpawn: (process) => call.note({ process }),
        onStdout,
        onStderr(text) {
          stderr.add(text);
          onStderr?.(text);
        },
      });
      const dismissed = dismissal.signal.aborted && !call.signal.aborted;
      return { ...exit, program: argv[0] ?? "", stderr: stderr.text(), dismissed };
    } finally {
      this.gone = true;
      clearTimeout(this.timer);
      call.signal.removeEventListener("abort", stop);
    }
  }
}

/** The end of a call whose process went without a usable answer. */
export function endOfExit(call: AgentCall, { program, status, signal, failure, stderr }: AgentExit): AgentEnd {
  if (call.signal.aborted) return crashed(call, STOPPED);
  if (failure !== undefined) return { end: "crashed", error: failure };
  const said = lastWords(call, stderr);
  const how = signal
    ? words(`was ended by ${signal}`, `被 ${signal} 终止`)
    : words(`exited with status ${status}`, `以状态码 ${status} 退出`);
  return crashed(
    call,
    words(`${program} ${how.en}${said ? `: ${said}` : "."}`, `${program} ${how.zh}${said ? `：${said}` : "。"}`),
  );
}
