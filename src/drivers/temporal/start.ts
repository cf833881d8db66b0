// Starts a run's workflow from the run's local files.
import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import type { Run } from "../../core/run.ts";
import { toState } from "../../core/state.ts";
import { withNested } from "../../core/step.ts";
import type { Step } from "../../core/workflow.ts";
import { WfeError } from "../../messages/error.ts";
import { words } from "../../messages/words.ts";
import { cwdOf } from "../../store/context.ts";
import { ensureRunFolder } from "../../store/folder.ts";
import { FORMAT } from "../../store/format.ts";
import { findPersona } from "../../template/persona.ts";
import type { TemporalConnection } from "./connection.ts";
import { backendOf, RUN_WORKFLOW, type RunLocator, type WorkflowInput } from "./protocol.ts";
import { bytesToSend, namesIn, PERSONAS, SCRATCH } from "./run-files.ts";
import { unreachable } from "./server.ts";
import { writeSyncState } from "./sync-state.ts";

export function locatorOf(run: Run): RunLocator {
  const { workflowId, remote } = backendOf(run);
  return { workflowId, remote };
}

/** The personas of these steps as they are on this machine, so that a brief is the same wherever it is written. */
export function personaFiles(run: Run, steps: Step[]): Map<string, Buffer> {
  const where = { home: run.home, cwd: run.startedIn ?? cwdOf(run), language: run.language };
  const files = new Map<string, Buffer>();
  for (const { agent, type } of withNested(steps).filter((step) => step.kind === "agent")) {
    const persona = agent ? findPersona({ agent, type }, where) : undefined;
    const name = [PERSONAS, "agents", type, agent, "WhoAmI.md"].filter(Boolean).join("/");
    if (persona && "text" in persona) files.set(name, Buffer.from(persona.text));
  }
  return files;
}

/**
 * Refuses a nested template that has a `cwd`. Workers share only one tree, and a path on one worker means nothing on
 * the next.
 */
export function refuseNestedCwd(steps: Step[]): void {
  for (const step of steps) {
    if (step.kind !== "workflow") continue;
    refuseNestedCwd(step.workflow.steps);
    if (!step.workflow.cwd) continue;
    throw new WfeError(
      "nested-cwd",
      words(
        `The step "${step.id}" nests a template with a cwd of its own, and on Temporal a run works in one folder.`,
        `步骤「${step.id}」嵌套的模板有自己的 cwd，而 Temporal 上的运行只能在一个目录中工作。`,
      ),
      words(
        "Start that template as a run of its own, or take its cwd out.",
        "请把该模板作为单独的运行启动，或去掉它的 cwd。",
      ),
    );
  }
}

export async function startWorkflow(connection: TemporalConnection, path: string, run: Run): Promise<void> {
  const [locator, chain, state] = [locatorOf(run), randomUUID(), toState(run)];
  const results = readdirSync(ensureRunFolder(path)).filter((name) => name.startsWith("result-"));
  const own = [...results, ...namesIn(path, SCRATCH)].map((name) => [name, bytesToSend(path, name)] as const);
  const files = await connection
    .blobStoreOf(locator)
    .putNamed(new Map([...own, ...personaFiles(run, run.workflow.steps)]));
  const entry = { seq: run.seq, at: run.updatedAt, format: FORMAT, state };
  const start: WorkflowInput = {
    locator,
    chain,
    state,
    archives: [],
    items: [{ entry, files }],
    flights: [],
    landings: [],
  };
  const { workflowId, taskQueue } = backendOf(run);
  try {
    // A task may have to fetch or push a large state.
    await connection.client.workflow.start(RUN_WORKFLOW, {
      workflowId,
      taskQueue,
      args: [start],
      workflowTaskTimeout: "30s",
    });
  } catch (error) {
    throw unreachable(connection.server, error);
  }
  writeSyncState(path, { chain, position: 1, seq: run.seq });
}
