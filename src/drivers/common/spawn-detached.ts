import { spawn } from "node:child_process";
import { closeSync, fstatSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { programFile } from "../../files/paths.ts";
import { PRIVATE_FILE } from "../../files/write.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { ensureRunFolder } from "../../store/create-run-folders.ts";
import type { RunContext } from "../../store/run-context.ts";

export interface DetachedProcess {
  pid: number | undefined;
  /** The exit status. Undefined while the process runs. */
  status: number | undefined;
  /** What the process has printed so far. */
  output(): string;
  /** The error for a process that ended badly. */
  failure(): WfeError;
}

/** Starts a `wfe` command that outlives this process and its terminal. It prints to a file in the run's folder. */
export function detach({ path, run }: RunContext, args: string[]): DetachedProcess {
  const log = join(ensureRunFolder(path), "driver.log");
  const descriptor = openSync(log, "a", PRIVATE_FILE);
  const start = fstatSync(descriptor).size;
  const child = spawn(process.execPath, [programFile(), ...args], {
    cwd: "/",
    env: { ...process.env, WFE_HOME: run.home },
    detached: true,
    stdio: ["ignore", descriptor, descriptor],
  });
  closeSync(descriptor);
  child.unref();
  const detached: DetachedProcess = {
    pid: child.pid,
    status: undefined,
    output: () => readFileSync(log).subarray(start).toString().trim(),
    failure() {
      const said = detached.output().slice(-2000);
      return new WfeError(
        "background-failed",
        words(`The background wfe process ended early. ${said}`, `后台 wfe 进程提前退出。${said}`),
        words(`The run is kept. Its output is in ${log}`, `运行已保留。其输出见 ${log}`),
      );
    },
  };
  const ended = (status: unknown): void => {
    detached.status = typeof status === "number" ? status : 1;
  };
  child.once("exit", ended).once("error", ended);
  return detached;
}
