import { type AttemptResult, resultOfText } from "../core/attempt-result.ts";
import type { ProcessId } from "../core/machine.ts";
import { words } from "../messages/words.ts";
import { liveness } from "../process/identity.ts";
import { type ProcessOptions, runProcess } from "../process/launch.ts";
import type { Exit } from "../process/start.ts";
import { crashed, lastWords, STOPPED } from "./ends.ts";
import type { AgentCall } from "./provider.ts";
import { Tail } from "./tail.ts";

/** How long an agent may take to exit once it has given its final answer, or has been asked to stop. */
const GRACE_MS = 3000;

export interface AgentExit extends Exit {
  program: string;
  /** The end of what it wrote there. */
  stderr: string;
}

interface AgentLaunch extends Pick<ProcessOptions, "argv" | "stdin" | "ifMissing" | "onStdout"> {
  /** Added to the call's environment. */
  env?: Record<string, string>;
  onStderr?(text: string): void;
  /** Asks the agent to stop in its own way when the call's signal fires. Without it, it is ended at once. */
  interrupt?(): void;
}

/** What the reader of an agent's events tells its process. */
export interface Pace {
  /** The final answer is in: the process is ended unless it exits within the grace. */
  answered(): void;
  /** Takes that back: the agent has gone on. */
  working(): void;
  /** Ends the process now. */
  dismiss(): void;
}

/** One process of an agent program: recorded, stopped with the call, and cleaned up after. */
export class AgentProcess implements Pace {
  private readonly call: AgentCall;
  private readonly dismissal = new AbortController();
  private id: ProcessId | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(call: AgentCall) {
    this.call = call;
  }

  answered(): void {
    this.timer ??= setTimeout(() => this.dismiss(), GRACE_MS).unref();
  }

  working(): void {
    if (this.call.signal.aborted) return;
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  dismiss(): void {
    this.dismissal.abort();
  }

  send(signal: NodeJS.Signals): void {
    try {
      if (this.id && liveness(this.id) === "alive") process.kill(this.id.pid, signal);
    } catch {
      this.dismiss();
    }
  }

  async run({ argv, stdin, ifMissing, env, onStdout, onStderr, interrupt }: AgentLaunch): Promise<AgentExit> {
    const { call } = this;
    const stop = (): void => {
      this.answered();
      if (interrupt) interrupt();
      else this.dismiss();
    };
    if (call.signal.aborted) this.dismiss();
    call.signal.addEventListener("abort", stop);
    const stderr = new Tail(65_536);
    try {
      const exit = await runProcess({
        argv,
        stdin,
        ifMissing,
        cwd: call.cwd,
        env: { ...call.env, ...env },
        signal: this.dismissal.signal,
        language: call.language,
        sweep: true,
        onSpawn: (id) => {
          this.id = id;
          call.note({ process: id });
        },
        onStdout,
        onStderr(text) {
          stderr.add(text);
          onStderr?.(text);
        },
      });
      return { ...exit, program: argv[0] ?? "", stderr: stderr.text() };
    } finally {
      clearTimeout(this.timer);
      call.signal.removeEventListener("abort", stop);
    }
  }
}

/** The end of a call whose process went without a usable answer. */
export function endOfExit(call: AgentCall, { program, status, signal, failure, stderr }: AgentExit): AttemptResult {
  if (call.signal.aborted) return crashed(call, STOPPED);
  if (failure !== undefined) return resultOfText("crashed", failure);
  const said = lastWords(call, stderr);
  const how = signal
    ? words(`was ended by ${signal}`, `被 ${signal} 终止`)
    : words(`exited with status ${status}`, `以状态码 ${status} 退出`);
  return crashed(
    call,
    words(`${program} ${how.en}${said ? `: ${said}` : "."}`, `${program} ${how.zh}${said ? `：${said}` : "。"}`),
  );
}
