// Starts a program in a session of its own, with its standard streams in place.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { inputFile, outputPipe, type Pipe } from "./standard-streams.ts";

export interface SpawnOptions {
  argv: string[];
  cwd: string;
  /** The whole environment. Its `WFE_ATTEMPT` marks the processes that are this launch's to end. */
  env: Record<string, string>;
  /** Followed by end-of-file. */
  stdin?: string | Readable;
}

/** With neither status nor signal, it never started: `failure` says why, unless the launch was aborted beforehand. */
export interface Exit {
  status: number | null;
  signal: string | null;
  failure?: string;
}

export interface Child {
  pid: number;
  exited: Promise<Exit>;
  kill(): void;
}

export interface Started extends Child {
  /** Only where the input has yet to be written. */
  stdin: Writable | null;
  stdout: Pipe | Readable;
  stderr: Pipe | Readable;
}

/** Rejects with the system's error where the program cannot be started. */
export async function start(program: SpawnOptions): Promise<Started> {
  const { argv, cwd, env, stdin } = program;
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
