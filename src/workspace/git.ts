// Runs git so that neither the caller's environment nor the user's hooks have a say.
import { spawn } from "node:child_process";
import { systemCode, WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";

/** What would point git at another repository, or change how it reads paths and writes diffs. A git hook sets several. */
const MISLEADING =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|NAMESPACE|PREFIX|CONFIG|DIFF_OPTS|EXTERNAL_DIFF|\w+_PATHSPECS|TRACE\w*)$/;

const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=",
  "core.splitIndex=false",
  "core.safecrlf=false",
  "core.quotePath=false",
  "status.showUntrackedFiles=all",
].flatMap((setting) => ["-c", setting]);

/** Where git runs. */
export interface GitContext {
  root: string;
  env?: Record<string, string>;
}

interface GitOptions {
  input?: string | Buffer;
  /** Git is stopped once it has printed more bytes than this, which counts as success. */
  most?: number;
}

export interface GitResult {
  /** 127 where git is not installed. */
  status: number;
  stdout: Buffer;
  stderr: string;
}

export const NOT_INSTALLED = 127;

function environment(context: GitContext): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !MISLEADING.test(name));
  // Without optional locks, `git status` leaves the user's index alone.
  return { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0", LANGUAGE: "en", ...context.env };
}

/** Gives git's answer, whatever its status. */
export function askGit(
  context: GitContext,
  args: string[],
  { input, most = Infinity }: GitOptions = {},
): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const child = spawn("git", ["-C", context.root, ...SETTINGS, ...args], {
      env: environment(context),
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    });
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = "";
    child.stdout?.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > most) child.kill();
    });
    child.stderr?.on("data", (chunk: Buffer) => {
      stderr = (stderr + chunk.toString()).slice(-2000);
    });
    // Git may exit before it has read its input; its status says why.
    child.stdin?.on("error", () => {}).end(input);
    child.on("error", (error) => {
      if (systemCode(error) !== "ENOENT") reject(error);
      else resolve({ status: NOT_INSTALLED, stdout: Buffer.alloc(0), stderr: "git is not installed" });
    });
    child.on("close", (status) => {
      resolve({ status: size > most ? 0 : (status ?? 128), stdout: Buffer.concat(chunks), stderr: stderr.trim() });
    });
  });
}

export function gitFailed(context: GitContext, command: string | undefined, { stderr }: GitResult): WfeError {
  return new WfeError(
    "git",
    words(`git ${command} failed in ${context.root}: ${stderr}`, `git ${command} 在 ${context.root} 中失败：${stderr}`),
    words("Fix what git reports, then try again.", "请先解决 git 报告的问题，然后重试。"),
  );
}

/** What git printed, without the last newline. Throws unless it succeeded. */
export async function git(context: GitContext, args: string[], options?: GitOptions): Promise<string> {
  const answer = await askGit(context, args, options);
  if (answer.status !== 0) throw gitFailed(context, args[0], answer);
  return answer.stdout.toString().replace(/\n$/, "");
}

export const hasObject = async (context: GitContext, id: string): Promise<boolean> =>
  (await askGit(context, ["cat-file", "-e", id])).status === 0;

/** The arguments for a patch between two trees, which none of the user's diff programs may touch. */
export function treeDiffArgs(from: string, to: string): string[] {
  return ["diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--no-textconv", "--no-color", "--end-of-options", from, to];
}
