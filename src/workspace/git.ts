// Runs git so that neither the caller's GIT_* variables nor the user's hooks can change the result.
import { spawn } from "node:child_process";
import { systemCode, WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";

/**
 * Variables that would point git at another repository, or change how it reads paths and writes diffs. Git sets several
 * of them for its hooks, and a hook may call wfe.
 */
const IGNORED_VARIABLES =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|NAMESPACE|PREFIX|CONFIG|DIFF_OPTS|EXTERNAL_DIFF|\w+_PATHSPECS|TRACE\w*)$/;

const CONFIG_OVERRIDES = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=",
  "core.splitIndex=false",
  "core.safecrlf=false",
  "core.quotePath=false",
  "status.showUntrackedFiles=all",
].flatMap((setting) => ["-c", setting]);

/** The folder in which a git command runs, and the variables that it gets besides the inherited ones. */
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
  const inherited = Object.entries(process.env).filter(([name]) => !IGNORED_VARIABLES.test(name));
  // GIT_OPTIONAL_LOCKS=0 stops `git status` from rewriting the user's index.
  return { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0", LANGUAGE: "en", ...context.env };
}

/** Runs git and returns its exit status and output. A non-zero status is not an error here. */
export function askGit(context: GitContext, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const [input, maxBytes] = [options.input, options.most ?? Infinity];
  return new Promise((resolve, reject) => {
    const child = spawn("git", ["-C", context.root, ...CONFIG_OVERRIDES, ...args], {
      env: environment(context),
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    });
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = "";
    child.stdout?.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) child.kill();
    });
    child.stderr?.on("data", (chunk: Buffer) => {
      stderr = (stderr + chunk.toString()).slice(-2000);
    });
    // Ignore EPIPE: git may exit before it has read its input, and its exit status then reports why.
    child.stdin?.on("error", () => {}).end(input);
    child.on("error", (error) => {
      if (systemCode(error) !== "ENOENT") reject(error);
      else resolve({ status: NOT_INSTALLED, stdout: Buffer.alloc(0), stderr: "git is not installed" });
    });
    child.on("close", (status) => {
      const stdout = Buffer.concat(chunks);
      resolve({ status: size > maxBytes ? 0 : (status ?? 128), stdout, stderr: stderr.trim() });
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

/** Runs git and returns its stdout without the last newline. Throws if git fails. */
export async function git(context: GitContext, args: string[], options?: GitOptions): Promise<string> {
  const result = await askGit(context, args, options);
  if (result.status !== 0) throw gitFailed(context, args[0], result);
  return result.stdout.toString().replace(/\n$/, "");
}

export const hasObject = async (context: GitContext, id: string): Promise<boolean> =>
  (await askGit(context, ["cat-file", "-e", id])).status === 0;

/** The arguments for a patch between two trees, with the user's external diff and textconv programs turned off. */
export function treeDiffArgs(from: string, to: string): string[] {
  return ["diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--no-textconv", "--no-color", "--end-of-options", from, to];
}
