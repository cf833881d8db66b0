// Starts a program in a session of its own, with its standard streams in place.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { inputFile, type OutputPipe, outputPipe } from "./standard-streams.ts";

export interface SpawnOptions {
  argv: string[];
  cwd: string;
  /** The whole environment. Its `WFE_ATTEMPT` tags the program and its descendants, so that they can be found and ended. */
  env: Record<string, string>;
  /** The program's input, which is followed by end-of-file. */
  stdin?: string | Readable;
}

/** With neither status nor signal, the program never started. `failure` then says why, unless the call was aborted. */
export interface ProcessExit {
  status: number | null;
  signal: string | null;
  failure?: string;
}

export interface StartedProcess {
  pid: number;
  exited: Promise<ProcessExit>;
  kill(): void;
  /** Null unless the caller has yet to write the input. */
  stdin: Writable | null;
  stdout: OutputPipe | Readable;
  stderr: OutputPipe | Readable;
}

/** Rejects with the system's error where the program cannot be started. */
export async function start({ argv, cwd, env, stdin }: SpawnOptions): Promise<StartedProcess> {
  const file = typeof stdin === "string" ? inputFile(stdin) : undefined;
  const input = file ?? (stdin === undefined ? "ignore" : "pipe");
  const [out, err] = [outputPipe(), outputPipe()];
  try {
    const child = spawn(argv[0] ?? "", argv.slice(1), {
      cwd,
      env,
      detached: true,
      stdio: [input, out?.writer ?? "pipe", err?.writer ?? "pipe"],
    });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    return {
      pid: child.pid,
      exited: new Promise((settle) => child.once("exit", (status, signal) => settle({ status, signal }))),
      kill: () => child.kill("SIGKILL"),
      stdin: child.stdin,
      stdout: out ?? (child.stdout as Readable),
      stderr: err ?? (child.stderr as Readable),
    };
  } catch (error) {
    for (const pipe of [out, err]) pipe?.close();
    throw error;
  } finally {
    for (const descriptor of [file, out?.writer, err?.writer]) if (descriptor !== undefined) closeSync(descriptor);
  }
}
