// The system's table of processes: /proc on Linux, `ps` elsewhere.
import { readdirSync, readFileSync } from "node:fs";

/** A process that still runs. Zombies are left out everywhere. */
export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** Differs between two processes that had the same pid, across reboots too. Empty where the table cannot be read. */
  started: string;
}

interface ProcessTable {
  host(): string;
  row(pid: number): ProcessRow | undefined;
  /** Undefined where the table cannot be read. */
  rows(): ProcessRow[] | undefined;
  /** Gives a reader of one variable, as each process had it at its start. */
  variable(name: string): (pid: number) => string | undefined;
  /** Whether `variable` misses some of the user's own processes. */
  hidesEnvironments?: true;
  /** A `started` in milliseconds since 1970. Only such a system needs it. */
  startTime?(started: string): number;
}

/** Asks the kernel, which answers even in a sandbox. A negative number names a group. Zombies count. */
export function exists(pid: number): boolean {
  // The usual answer is an error, whose stack trace would cost more than the question.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Empty for a process that has just gone, or is another user's. */
function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch (error) {
    // Any other fault, such as running out of descriptors, must not make a live process look dead.
    if (/^(?:ENOENT|ESRCH|EACCES|EPERM)$/.test((error as NodeJS.ErrnoException).code ?? "")) return "";
    throw error;
  }
}

let boot: string | undefined;
let host: string | undefined;

const proc: ProcessTable = {
  host: () => (host ??= readProc("sys/kernel/hostname").trim()),
  row(pid) {
    const stat = readProc(`${pid}/stat`);
    // The program's name comes first, in brackets, and may hold anything.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (fields.length < 20 || fields[0] === "Z" || fields[0] === "X") return undefined;
    boot ??= readProc("sys/kernel/random/boot_id").slice(0, 8);
    return { pid, parent: Number(fields[1]), group: Number(fields[2]), started: `${boot}/${fields[19]}` };
  },
  rows: () => readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && proc.row(Number(name))) || []),
  variable: (name) => (pid) =>
    readProc(`${pid}/environ`)
      .split("\0")
      .find((entry) => entry.startsWith(`${name}=`))
      ?.slice(name.length + 1),
};

/** No lines where `ps` cannot run, as in the sandboxes of Claude Code and Codex on macOS. */
function runPs(...args: string[]): string[] {
  const { spawnSync } = require("node:child_process") as typeof import("node:child_process");
  // A fixed zone and locale keep a start time the same for every reader.
  const env = { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" };
  const { stdout, status } = spawnSync("ps", args, { env, encoding: "utf8", maxBuffer: 1 << 28 });
  return status === 0 ? stdout.split("\n").filter(Boolean) : [];
}

/** Undefined where `ps` lists nothing, not even a zombie. */
function psRows(...selection: string[]): ProcessRow[] | undefined {
  const lines = runPs(...selection, "-o", "pid=,ppid=,pgid=,stat=,lstart=");
  if (lines.length === 0) return undefined;
  return lines.flatMap((line) => {
    const [pid, parent, group, state, ...started] = line.trim().split(/\s+/);
    if (state === undefined || state.startsWith("Z")) return [];
    return { pid: Number(pid), parent: Number(parent), group: Number(group), started: started.join(" ") };
  });
}

/** A wait asks about the same process many times a second. While its pid exists, an answer serves for this long. */
const REUSE_MS = 1000;
const recent = new Map<number, ProcessRow | undefined>();
let recentSince = 0;

const ps: ProcessTable = {
  host: () => (host ??= (require("node:os") as typeof import("node:os")).hostname()),
  row(pid) {
    if (performance.now() - recentSince > REUSE_MS) recent.clear();
    if (!recent.has(pid) && exists(pid)) {
      const rows = psRows("-p", String(pid));
      if (recent.size === 0) recentSince = performance.now();
      recent.set(pid, rows ? rows[0] : { pid, parent: 0, group: 0, started: "" });
    }
    return exists(pid) ? recent.get(pid) : undefined;
  },
  rows() {
    recent.clear();
    return psRows("-A");
  },
  // macOS shows no environment for Apple's own programs, such as `sh` and `sleep`.
  hidesEnvironments: true,
  variable(name) {
    const pattern = new RegExp(`^\\s*(\\d+) .* ${name}=(\\S+)`);
    const found = runPs("axeww", "-o", "pid=,command=").map((line) => pattern.exec(line));
    const values = new Map(found.map((match) => [Number(match?.[1]), match?.[2]]));
    return (pid) => values.get(pid);
  },
  startTime: (started) => Date.parse(`${started} UTC`),
};

export const table = process.platform === "linux" ? proc : ps;
