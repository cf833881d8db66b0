import { writeFileSync } from "node:fs";
import { briefOf } from "../brief/brief.ts";
import { ensureScratchFolder } from "../brief/values.ts";
import type { AttemptFacts } from "../core/events.ts";
import { usageOf } from "../core/usage.ts";
import type { AgentStep } from "../core/workflow.ts";
import { PRIVATE_FILE } from "../files/write.ts";
import { budgetWarnings } from "../messages/budget.ts";
import { explain } from "../messages/error.ts";
import { missingVariable } from "../providers/variables.ts";
import { briefFile, runFolder } from "../store/paths.ts";
import type { AttemptContext, Outcome } from "./attempt.ts";
import { choiceOf, providerNameOf } from "./choice.ts";
import { grantOf } from "./grant.ts";
import { treeToKeep } from "./tree.ts";

export async function performAgent(work: AttemptContext, step: AgentStep): Promise<Outcome> {
  const { context, node, settings, cwd } = work;
  const { run } = context;
  const name = providerNameOf(run, step, settings);
  // A worker's environment cannot be checked before the run, and is no fault of the step's.
  const missing = missingVariable(name, settings, work.env);
  if (missing) return { end: "unavailable", blocked: true, text: explain(missing, run.language) };
  const { provider, model, env } = await choiceOf(run, step, settings, work.env, cwd);
  const scratch = ensureScratchFolder(context.path);
  const brief = (await briefOf(context, node, step)).text;
  writeFileSync(briefFile(context.path, work.serial), brief, { mode: PRIVATE_FILE });
  const { access, allow, dirs } = await grantOf(context, node, step, cwd);
  const tree = await treeToKeep(context, node);
  if (tree !== undefined) work.note({ tree });
  // These go with the provider's first note, which spares each attempt a write to disk.
  let unnoted: AttemptFacts | undefined = { provider: name, model };
  const note = (facts: AttemptFacts): void => {
    work.note({ ...unnoted, ...facts });
    unnoted = undefined;
  };
  const { conversation } = node.progress;
  const end = await provider.call({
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
    resume: conversation && {
      conversation: conversation.id,
      costUsd: conversation.costUsd,
      tokens: conversation.tokens,
    },
    signal: work.signal,
    log: work.log,
    note,
  });
  if (unnoted) note({});
  const usage = usageOf(end);
  for (const warning of budgetWarnings(run, end.end === "reported" && end.costUsd === undefined)) context.warn(warning);
  if (end.end === "reported")
    return { end: end.report.outcome, text: end.report.summary, data: end.report.data, ...usage };
  return { end: end.end, text: end.error, ...usage, resetAt: end.end === "unavailable" ? end.resetAt : undefined };
}
