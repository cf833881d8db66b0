// The real agent CLIs from the development dependencies, each pointed at a scripted model on loopback.
import { existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { startMock as startAnthropic, textOf } from "./mock-anthropic.mjs";
import { startMock as startOpenai } from "./mock-openai.mjs";
import { ROOT } from "./sandbox.ts";

const MODULES = join(ROOT, "node_modules");

export const DUMMY_KEY = "dummy-key-for-the-scripted-model";

/** For `providers` in the settings. It takes its model from `withClaude`. */
export const ACP_ADAPTER = {
  acp: [process.execPath, join(MODULES, "@agentclientprotocol/claude-agent-acp/dist/index.js")],
};

/** The platform's own package has the binary, whether or not npm ran the script that links it. */
function claudeBinary() {
  const scope = join(MODULES, "@anthropic-ai");
  const name = `claude-code-${process.platform}-${process.arch}`;
  const musl = process.platform === "linux" && !process.report.getReport().header.glibcVersionRuntime;
  const binary = join(scope, musl ? `${name}-musl` : name, "claude");
  if (!existsSync(binary)) throw new Error(`No ${name} among ${readdirSync(scope)}. Run npm ci --include=optional.`);
  return binary;
}

function putOnPath(box, name, program) {
  const folder = join(box.root, "agent-bin");
  if (mkdirSync(folder, { recursive: true })) box.env.PATH = `${folder}:${box.env.PATH}`;
  if (!existsSync(join(folder, name))) symlinkSync(realpathSync(program), join(folder, name));
  return join(folder, name);
}

/**
 * Puts `claude` on the sandbox's PATH, and adds to `box.env` what points it at a model that follows `rules` (see
 * mock-anthropic.mjs). The array is read at each request, so a test may change it. Gives `{ url, requests, program }`.
 */
export async function withClaude(box, rules, { port } = {}) {
  const model = await startAnthropic({ rules, port });
  onTestFinished(() => model.close());
  const scratch = join(box.root, "tmp");
  mkdirSync(scratch, { recursive: true });
  Object.assign(box.env, {
    TMPDIR: scratch,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_ERROR_REPORTING: "1",
  });
  return { ...model, program: putOnPath(box, "claude", claudeBinary()) };
}

/** The same for `codex`, whose model plays `turns` in order (see mock-openai.mjs). */
export async function withCodex(box, turns, { retries = 0 } = {}) {
  const model = await startOpenai({ turns });
  onTestFinished(() => model.close());
  box.env.MOCK_API_KEY = DUMMY_KEY;
  box.write(
    join(box.userHome, ".codex/config.toml"),
    `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
analytics = { enabled = false }
feedback = { enabled = false }
features = { plugins = false, apps = false }
# The sandbox lies in the temporary folder, where Codex could otherwise write anything.
sandbox_workspace_write = { exclude_slash_tmp = true, exclude_tmpdir_env_var = true }
[model_providers.mock]
name = "mock"
base_url = "${model.url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = ${retries}
`,
  );
  return { ...model, program: putOnPath(box, "codex", join(MODULES, "@openai/codex/bin/codex.js")) };
}

/** Turns for Claude's model. */
export const claudeTurn = {
  tool: (name, input) => ({ tools: [{ name, input }] }),
  bash: (command) => claudeTurn.tool("Bash", { command }),
  write: (file_path, content) => claudeTurn.tool("Write", { file_path, content }),
  /** As structured output, which the `claude` provider asks for. */
  report: (outcome, summary, data) => claudeTurn.tool("StructuredOutput", { outcome, summary, data }),
  question: (summary, choices) => claudeTurn.tool("StructuredOutput", { outcome: "question", summary, choices }),
  /** At the end of an answer, as a subagent or an ACP agent reports. */
  answer: (outcome, summary, data) => ({ text: `That is all.\n\n${JSON.stringify({ outcome, summary, data })}` }),
  questionInAnswer: (summary, choices) => ({ text: JSON.stringify({ outcome: "question", summary, choices }) }),
};

/** Turns for Codex's model. */
export const codexTurn = {
  shell: (cmd) => ({ call: { name: "exec_command", arguments: { cmd, login: false, yield_time_ms: 30_000 } } }),
  report: (outcome, summary, data) => ({ text: JSON.stringify({ outcome, summary, data }) }),
  question: (summary, choices = null) => ({
    text: JSON.stringify({ outcome: "question", summary, choices, data: null }),
  }),
};

/** All that the user's side said in one request to Claude's model, without the results of tools. */
export const promptOf = (request) =>
  request.body.messages
    .filter((message) => message.role === "user")
    .map((message) => textOf(message.content))
    .join("\n");

/** What each tool gave back, in one request to Claude's model. */
export const toolResultsOf = (request) =>
  request.body.messages
    .flatMap((message) => message.content)
    .filter((block) => block.type === "tool_result")
    .map((block) => textOf(block.content));
