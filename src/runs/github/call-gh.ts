// Calls GitHub's REST API through the user's `gh`, which holds their login. `gh api` is the same in all its versions.
import { execFile } from "node:child_process";
import * as z from "zod";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { parseJson } from "../../steps/check-output-data.ts";

/** The user's settings must not colour or indent the JSON, and nobody is there to answer a prompt. */
const PLAIN_OUTPUT = { GH_FORCE_TTY: "", CLICOLOR_FORCE: "", NO_COLOR: "1", GH_PROMPT_DISABLED: "1" };
const NEEDS_LOGIN = /gh auth login|\(HTTP 401\)/;
const NOT_FOUND = /\(HTTP 4(?:04|10)\)/;

const notInstalled = (): WfeError =>
  new WfeError(
    "gh-missing",
    words("GitHub's program gh was not found.", "找不到 GitHub 的命令行工具 gh。"),
    words(
      "Install it from https://cli.github.com, and log in with: gh auth login",
      "请从 https://cli.github.com 安装，再登录：gh auth login",
    ),
  );

const notLoggedIn = (host: string): WfeError =>
  new WfeError(
    "gh-login",
    words(`gh has no valid login for ${host}.`, `gh 尚未登录 ${host}，或登录已失效。`),
    words(`Log in with: gh auth login --hostname ${host}`, `请登录：gh auth login --hostname ${host}`),
  );

function requestFailed(path: string, output: string): WfeError {
  const said = oneLine(output, 800);
  return new WfeError(
    "gh-failed",
    words(`gh api ${path} failed: ${said}`, `gh api ${path} 失败：${said}`),
    words("Check the network, and your login with: gh auth status", "请检查网络，并用 gh auth status 检查登录状态。"),
  );
}

function gh(args: string[], input = ""): Promise<{ isOk: boolean; stdout: string; stderr: string }> {
  const options = { env: { ...process.env, ...PLAIN_OUTPUT }, maxBuffer: Infinity };
  return new Promise((resolve, reject) => {
    const child = execFile("gh", args, options, (error, stdout, stderr) =>
      error?.code === "ENOENT" ? reject(notInstalled()) : resolve({ isOk: !error, stdout, stderr }),
    );
    // `gh` may exit before it has read its input, and then says why.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Whether `gh` knows this host as GitHub. Nothing is sent to any other host, since a request may carry a token. */
export async function isGitHubHost(host: string): Promise<boolean> {
  if (host === "github.com" || host === process.env.GH_HOST?.toLowerCase()) return true;
  const { isOk, stdout } = await gh(["config", "get", "--host", host, "user"]);
  return isOk && stdout.trim() !== "";
}

interface ApiRequest<Answer> {
  host: string;
  path: string;
  answer: z.ZodType<Answer>;
  /** Makes the request a POST. */
  body?: object;
  ifNotFound?: WfeError;
}

export async function callApi<Answer>({ host, path, answer, body, ifNotFound }: ApiRequest<Answer>): Promise<Answer> {
  const post = body ? ["--method", "POST", "--input", "-"] : [];
  const { isOk, stdout, stderr } = await gh(["api", "--hostname", host, ...post, path], body && JSON.stringify(body));
  if (!isOk && NEEDS_LOGIN.test(stderr)) throw notLoggedIn(host);
  if (!isOk) throw (NOT_FOUND.test(stderr) && ifNotFound) || requestFailed(path, `${stderr} ${stdout}`);
  const parsed = answer.safeParse(parseJson(stdout));
  if (!parsed.success) throw requestFailed(path, `${z.prettifyError(parsed.error)} ${stdout}`);
  return parsed.data;
}
