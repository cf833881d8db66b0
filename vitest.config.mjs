import { defineConfig } from "vitest/config";

export default defineConfig({
  // The limits only catch a hang: these tests start real programs, on machines that may be busy.
  test: { include: ["test/**/*.test.ts"], testTimeout: 180_000, hookTimeout: 180_000, maxWorkers: "100%" },
});
