// gemini-cli, qwen-code and opencode in a sandbox: the real programs on scripted models, or recordings of them.
// A script is a list of moves: `{ shell }`, `{ read }`, `{ write }`, `{ tool: [name, args] }`, `{ say }`,
// `{ report: [outcome, summary, data] }`, `{ ask: [question, choices] }`, `{ rateLimit: true }` and `{ status, message }`.
import { chmodSync, cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { claudeTurn, DUMMY_KEY } from "../support/agent-clis.ts";
import { ROOT } from "../support/sandbox.ts";
import { startModel } from "./models.mjs";

/** Set by vitest.config.mjs in this folder. */
export const ARE_REAL = Boolean(process.env.WFE_REAL_AGENTS);
export const RECORDINGS = join(ROOT, "test/data/acp");

const MODULES = join(__dirname, "node_modules");
const NO_TELEMETRY = { privacy: { usageStatisticsEnabled: false }, telemetry: { enabled: false } };

const GEMINI_TOOLS = {
  shell: (command) => ["run_shell_command", { command, description: "Run it (once)" }],
  read: (file_path) => ["read_file", { file_path }],
  write: (file_path) => ["write_file", { file_path, content: "x" }],
};

const SETUPS = {
  gemini: {
    program: join(MODULES, ".bin/gemini"),
    acp: ["gemini", "--acp"],
    tools: GEMINI_TOOLS,
    env: (url) => ({ GEMINI_API_KEY: DUMMY_KEY, GOOGLE_GEMINI_BASE_URL: url }),
    settingsFile: ".gemini/settings.json",
    settings: () => ({
      ...NO_TELEMETRY,
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
      tools: { useRipgrep: false },
      model: { name: "gemini-2.5-pro" },
      security: { auth: { selectedType: "gemini-api-key" } },
    }),
  },
  qwen: {
    program: join(MODULES, ".bin/qwen"),
    acp: ["qwen", "--acp"],
    tools: { ...GEMINI_TOOLS, shell: (command) => ["run_shell_command", { command, is_background: false }] },
    env: (url) => ({ OPENAI_API_KEY: DUMMY_KEY, OPENAI_BASE_URL: `${url}/v1` }),
    settingsFile: ".qwen/settings.json",
    settings: () => ({
      ...NO_TELEMETRY,
      general: { enableAutoUpdate: false, preventSystemSleep: false },
      // After each turn it would ask the model what to remember, and so take moves of the script.
      memory: { enableManagedAutoMemory: false },
      model: { name: "usual", generationConfig: { maxRetries: 0 } },
      security: { auth: { selectedType: "openai" } },
    }),
  },
  opencode: {
    program: join(MODULES, `opencode-${process.platform}-${process.arch}/bin/opencode`),
    acp: ["opencode", "acp"],
    tools: {
      shell: (command) => ["bash", { command, description: "Run it (once)" }],
      read: (filePath) => ["read", { filePath }],
      write: (filePath) => ["write", { filePath, content: "x" }],
    },
    env: () => ({
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_PURE: "1",
      npm_config_offline: "true",
    }),
    settingsFile: ".config/opencode/opencode.json",
    settings(url) {
      const limit = { context: 200_000, output: 8000 };
      const models = { usual: { limit }, other: { limit, cost: { input: 1, output: 2, cache_read: 0.5 } } };
      const options = { baseURL: `${url}/v1`, apiKey: DUMMY_KEY };
      return {
        autoupdate: false,
        share: "disabled",
        enabled_providers: ["mock"],
        model: "mock/usual",
        small_model: "mock/usual",
        provider: { mock: { npm: "@ai-sdk/openai-compatible", options, models } },
      };
    },
  },
};

export const ACP_AGENTS = Object.keys(SETUPS);

function turnOf(move, tools) {
  const kind = Object.keys(tools).find((key) => key in move);
  const [name, args] = kind ? tools[kind](move[kind]) : (move.tool ?? []);
  if (name) return { call: { name, args } };
  if (move.report) return claudeTurn.answer(...move.report);
  if (move.ask) return claudeTurn.questionInAnswer(...move.ask);
  if (move.rateLimit) return { status: 429, message: "429 Too Many Requests" };
  return move.status ? move : { text: move.say };
}

/** Puts a program on the sandbox's PATH under the agent's name. */
function install(box, name, argv) {
  const folder = join(box.root, "acp-bin");
  if (mkdirSync(folder, { recursive: true })) box.env.PATH = `${folder}:${box.env.PATH}`;
  const quoted = argv.map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  chmodSync(box.write(join(folder, name), `#!/bin/sh\nexec ${quoted.join(" ")} "$@"\n`), 0o755);
}

/** Gives `provider`, for the settings, and the `requests` that the model gets. Called again, it replaces the script. */
export async function withRealAgent(box, name, moves) {
  const setup = SETUPS[name];
  const model = await startModel(moves.map((move) => turnOf(move, setup.tools)));
  onTestFinished(() => model.close());
  mkdirSync(join(box.root, "tmp"), { recursive: true });
  Object.assign(box.env, { TMPDIR: join(box.root, "tmp") }, setup.env(model.url));
  const settingsFile = box.write(join(box.userHome, setup.settingsFile), JSON.stringify(setup.settings(model.url)));
  install(box, name, [setup.program]);
  return { provider: { acp: setup.acp }, requests: model.requests, settingsFile };
}

/** For one start of the agent. The real one is recorded as `scene` if the test passes; else that recording stands in. */
export async function withAgent(box, name, scene, moves) {
  const { program, acp } = SETUPS[name];
  const recording = join(RECORDINGS, name, `${scene}.jsonl`);
  const wire = (mode, file) => [process.execPath, join(__dirname, "wire.mjs"), mode, file, box.root, program];
  if (!ARE_REAL) {
    install(box, name, wire("replay", recording));
    return { provider: { acp } };
  }
  const agent = await withRealAgent(box, name, moves);
  const draft = join(box.root, `${scene}.jsonl`);
  install(box, name, wire("record", draft));
  onTestFinished(({ task }) => {
    if (!task.result?.errors?.length) cpSync(draft, recording);
  });
  return agent;
}
