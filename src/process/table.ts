// The system's table of processes: /proc on Linux, `ps` elsewhere.
import { readdirSync, readFileSync } from "node:fs";

/** A process that still runs. Zombies are left out everywhere. */
export interface Row {
  pid: number;
  parent: number;
  group: number;
  /** Differs between two processes that had the same pid, across reboots too. */
  started: string;
}

interface Table {
  host(): string;
  row(pid: number): Row | undefined;
  rows(): Row[];
  /** Gives a reader of one variable, as each process had it at its start. */
  variable(name: string): (pid: number) => string | undefined;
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

const proc: Table = {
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

function runPs(...args: string[]): string[] {
  const { spawnSync } = require("node:child_process") as typeof import("node:child_process");
  // A fixed zone and locale keep a start time the same for every reader.
  const env = { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" };
  const { stdout, error } = spawnSync("ps", args, { env, encoding: "utf8", maxBuffer: 1 << 28 });
  if (error) throw error;
  return stdout.split("\n");
}

function psRows(...selection: string[]): Row[] {
  return runPs(...selection, "-o", "pid=,ppid=,pgid=,stat=,lstart=").flatMap((line) => {
    const [pid, parent, group, state, ...started] = line.trim().split(/\s+/);
    if (state === undefined || state.startsWith("Z")) return [];
    return { pid: Number(pid), parent: Number(parent), group: Number(group), started: started.join(" ") };
  });
}

const ps: Table = {
  host: () => (host ??= (require("node:os") as typeof import("node:os")).hostname()),
  row: (pid) => psRows("-p", String(pid))[0],
  rows: () => psRows("-A"),
  variable(name) {
    const pattern = new RegExp(`^\\s*(\\d+) .* ${name}=(\\S+)`);
    const found = runPs("axeww", "-o", "pid=,command=").map((line) => pattern.exec(line));
    const values = new Map(found.map((match) => [Number(match?.[1]), match?.[2]]));
    return (pid) => values.get(pid);
  },
};

export const table = process.platform === "linux" ? proc : ps;
