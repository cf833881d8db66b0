// Calls an agent step's provider with the step's brief, model and permissions.

import { writeFileSync } from "node:fs";
import { briefOf } from "../brief/brief.ts";
import { ensureScratchFolder } from "../brief/step-scope.ts";
import { type AttemptResult, hasVerdict, resultOfText } from "../core/attempt-result.ts";
import { usageOf } from "../core/usage.ts";
import type { AgentStep } from "../core/workflow.ts";
import { PRIVATE_FILE } from "../files/write.ts";
import { budgetWarnings } from "../messages/cost.ts";
import { explain } from "../messages/error.ts";
import { missingVariable } from "../providers/provider-env.ts";
import { briefFile, runFolder } from "../store/paths.ts";
import { permissionsOf } from "./agent-permissions.ts";
import type { AttemptContext } from "./attempt.ts";
import { readOnlyFingerprint, readOnlyViolation } from "./read-only-check.ts";
import { providerNameOf, resolveAgent } from "./resolve-agent.ts";

export async function performAgent(attempt: AttemptContext, step: AgentStep): Promise<AttemptResult> {
  const { context, node, settings, cwd } = attempt;
  const { run } = context;
  const name = providerNameOf(run, step, settings);
  // A Temporal worker's environment cannot be checked before the run starts, and a gap in it is not the step's fault.
  const missing = missingVariable(name, settings, attempt.env);
  if (missing) return { ...resultOfText("unavailable", explain(missing, run.language)), blocked: true };
  const { provider, model, env } = await resolveAgent(run, step, settings, attempt.env, cwd);
  const scratch = ensureScratchFolder(context.path);
  const brief = (await briefOf(context, node, step)).text;
  writeFileSync(briefFile(context.path, attempt.serial), brief, { mode: PRIVATE_FILE });
  const { access, allow, dirs } = await permissionsOf(context, node, step, cwd);
  attempt.note({ provider: name, model, tree: await readOnlyFingerprint(context, node, attempt.hasOwnTree) });
  const earlier = node.progress.conversation;
  const result = await provider.call({
    brief,
    cwd,
    env: { ...env, WFE_AGENT: step.agent ?? "", WFE_MODEL: model ?? "", WFE_ACCESS: access },
    model,
    access,
    allow,
    dirs: [...new Set([...dirs, scratch, ...(access === "full" ? [run.home] : [])])],
    runFolder: runFolder(context.path),
    outputSchema: step.outputSchema,
    language: run.language,
    resume: earlier && { conversation: earlier.id, costUsd: earlier.costUsd, tokens: earlier.tokens },
    signal: attempt.signal,
    log: attempt.log,
    note: attempt.note,
  });
  for (const warning of budgetWarnings(run, hasVerdict(result) && result.costUsd === undefined)) context.warn(warning);
  // The other checks may be repeated in another clone, so the attempt's own tree must be judged now.
  const changed = attempt.hasOwnTree && result.end === "completed" ? await readOnlyViolation(attempt) : undefined;
  return changed === undefined ? result : { ...resultOfText("crashed", changed), ...usageOf(result) };
}
