// Starts programs through glibc. Node forks to start one, which takes three times as long as a quick command does.
// Loading this throws where koffi has no binary, or glibc is older than 2.29.
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { load } from "koffi";
import type { Child, Exit, SpawnOptions } from "./start.ts";

const libc = load("libc.so.6");
const spawn = libc.func("int posix_spawn(int *, const char *, void *, void *, const char **, const char **)");
const waitpid = libc.func("int waitpid(int, int *, int)");
const beginActions = libc.func("int posix_spawn_file_actions_init(void *)");
const addOpen = libc.func("int posix_spawn_file_actions_addopen(void *, int, const char *, int, unsigned int)");
const addCopy = libc.func("int posix_spawn_file_actions_adddup2(void *, int, int)");
const addFolder = libc.func("int posix_spawn_file_actions_addchdir_np(void *, const char *)");
const endActions = libc.func("int posix_spawn_file_actions_destroy(void *)");

const [SETSIGDEF, SETSIGMASK, SETSID, WNOHANG] = [0x04, 0x08, 0x80, 1];
/** Larger than each of the opaque structures that glibc fills. */
const STRUCTURE_BYTES = 1024;

const actions = Buffer.alloc(STRUCTURE_BYTES);
const answer = new Int32Array(1);

/** As Node's `detached`: a session of its own, with no signal ignored or blocked. */
const attributes = Buffer.alloc(STRUCTURE_BYTES);
libc.func("int posix_spawnattr_init(void *)")(attributes);
libc.func("int posix_spawnattr_setsigdefault(void *, void *)")(attributes, Buffer.alloc(STRUCTURE_BYTES, 0xff));
libc.func("int posix_spawnattr_setsigmask(void *, void *)")(attributes, Buffer.alloc(STRUCTURE_BYTES));
libc.func("int posix_spawnattr_setflags(void *, short)")(attributes, SETSIGDEF | SETSIGMASK | SETSID);

function exitOf(status: number): Exit {
  const number = status & 0x7f;
  if (number === 0) return { status: (status >> 8) & 0xff, signal: null };
  const name = Object.entries(constants.signals).find(([, value]) => value === number)?.[0];
  return { status: null, signal: name ?? `signal ${number}` };
}

/** Node collects only the children that it started itself. */
const awaited = new Map<number, (exit: Exit) => void>();

function collect(): void {
  for (const [pid, settle] of awaited) {
    const found = waitpid(pid, answer, WNOHANG) as number;
    if (found === 0) continue;
    awaited.delete(pid);
    settle(found === pid ? exitOf(answer[0] as number) : { status: null, signal: "an unknown signal" });
  }
  if (awaited.size === 0) staying.unref();
}

/** A listener for a signal does not keep Node from exiting. */
const staying = setInterval(collect, 1000).unref();
process.on("SIGCHLD", collect);

function locate(program: string, path: string | undefined): string | undefined {
  if (program.includes("/")) return program;
  for (const folder of path?.split(":") ?? []) {
    if (!folder.startsWith("/")) return undefined;
    if (existsSync(`${folder}/${program}`)) return `${folder}/${program}`;
  }
  return undefined;
}

/** Undefined where nothing was started. Node then tries, for it knows the odd cases and what to call each fault. */
export function posixSpawn(
  { argv, cwd, env }: SpawnOptions,
  stdin: number | undefined,
  stdout: number,
  stderr: number,
): Child | undefined {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  // C would cut such a text short.
  if ([cwd, ...argv, ...variables].some((text) => text.includes("\0"))) return undefined;
  const file = locate(argv[0] ?? "", env.PATH);
  if (file === undefined || beginActions(actions) !== 0) return undefined;
  const fault =
    (stdin === undefined ? addOpen(actions, 0, "/dev/null", 0, 0) : addCopy(actions, stdin, 0)) ||
    addCopy(actions, stdout, 1) ||
    addCopy(actions, stderr, 2) ||
    addFolder(actions, cwd) ||
    spawn(answer, file, actions, attributes, [...argv, null], [...variables, null]);
  endActions(actions);
  if (fault) return undefined;
  const pid = answer[0] as number;
  staying.ref();
  return {
    pid,
    exited: new Promise((settle) => awaited.set(pid, settle)),
    kill: () => awaited.has(pid) && process.kill(pid, "SIGKILL"),
  };
}
