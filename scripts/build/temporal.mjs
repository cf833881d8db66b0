import { build } from "rolldown";

/** The workflow and the core, in one file. A worker joins it with the SDK that is installed there, whose own it must be. */
export default async function buildWorkflow() {
  await build({
    input: "src/drivers/temporal/workflow/workflows.ts",
    external: [/^@temporalio\//],
    transform: { target: "node20" },
    output: { file: "dist/temporal-workflows.js", format: "cjs", strict: true },
  });
}
