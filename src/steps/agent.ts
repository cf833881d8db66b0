import { writeFileSync } from "node:fs";
import { briefOf } from "../brief/brief.ts";
import { ensureScratchFolder } from "../brief/values.ts";
import { usageOf } from "../core/usage.ts";
import type { AgentStep } from "../core/workflow.ts";
import { PRIVATE_FILE } from "../files/write.ts";
import { briefFile, runFolder } from "../store/paths.ts";
import type { Outcome, Work } from "./attempt.ts";
import { providerNamed, providerNameOf } from "./choice.ts";
import { grantOf } from "./grant.ts";
import { chosenModel } from "./model.ts";
import { treeToKeep } from "./tree.ts";

export async function performAgent(work: Work, step: AgentStep): Promise<Outcome> {
  const { place, node, settings, cwd } = work;
  const { run } = place;
  const name = providerNameOf(run, step, settings);
  const provider = await providerNamed(name, settings);
  const model = chosenModel(run, step, settings, name, provider) ?? provider.defaultModel?.(work.env, cwd);
  const scratch = ensureScratchFolder(place.path);
  const brief = (await briefOf(place, node, step)).text;
  writeFileSync(briefFile(place.path, work.serial), brief, { mode: PRIVATE_FILE });
  const { access, allow, dirs } = await grantOf(place, node, step, cwd);
  const tree = await treeToKeep(place, node);
  if (tree !== undefined) work.note({ tree });
  const { conversation } = node.progress;
  const end = await provider.call({
    brief,
    cwd,
    env: { ...work.env, WFE_AGENT: step.agent ?? "", WFE_MODEL: model ?? "", WFE_ACCESS: access },
    model,
    access,
    allow,
    dirs: [...new Set([...dirs, scratch, ...(access === "full" ? [run.home] : [])])],
    runFolder: runFolder(place.path),
    outputSchema: step.outputSchema,
    language: run.language,
    resume: conversation && {
      conversation: conversation.id,
      costUsd: conversation.costUsd,
      tokens: conversation.tokens,
    },
    signal: work.signal,
    log: work.log,
    note: work.note,
  });
  const usage = usageOf(end);
  if (end.end === "reported")
    return { end: end.report.outcome, text: end.report.summary, data: end.report.data, ...usage };
  return { end: end.end, text: end.error, ...usage, resetAt: end.end === "unavailable" ? end.resetAt : undefined };
}
