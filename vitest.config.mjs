import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // The limits only catch a hang: these tests start real programs, on machines that may be busy.
    testTimeout: 420_000,
    hookTimeout: 180_000,
    // Many tests wait for other programs, so more workers than cores still helps.
    maxWorkers: "150%",
    projects: [
      {
        extends: true,
        test: { name: "local", include: ["test/**/*.test.ts"], exclude: ["test/temporal/**", "test/agents/**"] },
      },
      {
        extends: true,
        test: { name: "temporal", include: ["test/temporal/*.test.ts"], globalSetup: "test/support/temporal-setup.ts" },
      },
    ],
  },
});
