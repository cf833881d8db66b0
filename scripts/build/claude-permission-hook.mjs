import { build } from "rolldown";

/** One small file, since Claude Code starts it for every shell command of a `read` or `edit` step. */
export default async function buildHook() {
  await build({
    input: "src/providers/claude/permission-hook-program.ts",
    platform: "node",
    transform: { target: "node20" },
    output: { file: "dist/claude-permission-hook.js", format: "cjs", strict: true },
  });
}
