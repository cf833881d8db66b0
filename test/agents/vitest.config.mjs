// The provider tests with the real gemini-cli, qwen-code and opencode, one at a time. It renews their recordings.
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    root: fileURLToPath(new URL("../..", import.meta.url)),
    include: ["test/providers/{contract,acp-agents}.test.ts"],
    globalSetup: "test/agents/install.mjs",
    env: { WFE_REAL_AGENTS: "1" },
    maxWorkers: 1,
    testTimeout: 420_000,
    hookTimeout: 180_000,
  },
});
