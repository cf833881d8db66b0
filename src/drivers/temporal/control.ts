// What a person does to a run on Temporal.
import { WorkflowNotFoundError } from "@temporalio/client";
import { transition } from "../../core/decide.ts";
import type { RunRequest } from "../../core/requests.ts";
import { runningNodes } from "../../core/resume.ts";
import { fromState, toState } from "../../core/state.ts";
import { isFinished, statusOf } from "../../core/status.ts";
import { WfeError } from "../../messages/error.ts";
import { shellWord } from "../../messages/text.ts";
import { words } from "../../messages/words.ts";
import type { JournalEntry } from "../../store/journal.ts";
import { copyEntries } from "../../store/mirror.ts";
import { runReference } from "../../store/paths.ts";
import { keepResult } from "../../store/results.ts";
import type { RunStore } from "../../store/store.ts";
import type { ResumeOptions } from "../common/control.ts";
import { refused } from "../common/request.ts";
import { Mirror, noWorker } from "./mirror.ts";
import { backendOf } from "./protocol.ts";
import { filesOfResult } from "./run-files.ts";
import { locatorOf, personaFiles, refuseNestedFolders, startWorkflow } from "./start.ts";

const UPDATE_MS = 30_000;

export class RemoteControl {
  readonly #store: RunStore;
  readonly #mirror: Mirror;

  constructor(store: RunStore) {
    this.#store = store;
    this.#mirror = new Mirror(store);
  }

  async refresh(): Promise<void> {
    const store = this.#store;
    if ((await this.#mirror.follow()) === "open" || isFinished(statusOf(store.run))) return;
    const resume = `wfe resume ${shellWord(runReference(store.path))}`;
    throw new WfeError(
      "workflow-gone",
      words(
        "The run's workflow was terminated, or the server no longer has it.",
        "该运行的 workflow 已被终止，或服务器上已没有它。",
      ),
      words(`Go on from what was last seen here: ${resume}`, `可从本机最后看到的状态继续：${resume}`),
    );
  }

  async answer(step: string, approved: boolean, comment = ""): Promise<void> {
    const { path } = this.#store;
    const result = keepResult(path, { text: comment });
    await this.#ask(
      await this.#mirror.follow(),
      [{ type: "answer", step, approved, result }],
      filesOfResult(path, result),
    );
  }

  async cancel(): Promise<boolean> {
    const store = this.#store;
    try {
      const workflow = await this.#mirror.follow();
      if (workflow !== "open" && isFinished(statusOf(store.run))) return false;
      return await this.#ask(workflow, [
        { type: "cancel", reason: words("by the user", "用户取消")[store.run.language] },
      ]);
    } catch (error) {
      if (!(error instanceof WfeError) || error.code !== "no-worker") throw error;
      // Unlike an update, this waits on the server.
      await this.#mirror.link.client.workflow.getHandle(backendOf(store.run).workflowId).cancel();
      const { en, zh } = error.what;
      store.warn(words(`${en} The first to start ends the run.`, `${zh}最先启动的 worker 会结束该运行。`));
      return true;
    }
  }

  async resume({ from, skip, reload, options }: ResumeOptions, wait = false): Promise<void> {
    const store = this.#store;
    const workflow = await this.#mirror.follow();
    if (statusOf(store.run) === "completed" && from === undefined && !skip?.length && !reload) return;
    const reloaded = reload ? await (await import("../common/reload.ts")).reloadedTemplate(store) : undefined;
    if (reloaded) refuseNestedFolders(reloaded.workflow.steps);
    const { run } = store;
    const setting = {
      options: { ...run.options, ...options },
      ...(wait && { authority: { ...backendOf(run), wait } }),
    };
    const requests: RunRequest[] = [
      { type: "resume", from, skip, reload: reloaded },
      { type: "configure", setting },
    ];
    await this.#ask(workflow, requests, personaFiles(run, (reloaded ?? run).workflow.steps));
  }

  /** Says whether anything changed. */
  async #ask(
    workflow: "open" | "closed" | "gone",
    requests: RunRequest[],
    bytes = new Map<string, Buffer>(),
  ): Promise<boolean> {
    if (workflow !== "open") return this.#startAnew(requests);
    const [store, { link }] = [this.#store, this.#mirror];
    const locator = locatorOf(store.run);
    const wanted = { locator, requests, files: await link.depotOf(locator).putNamed(bytes) };
    const answer = await link
      .within(UPDATE_MS, () => link.update(locator.workflowId, "request", wanted))
      .catch((error: unknown) => {
        if (error instanceof WorkflowNotFoundError) return undefined;
        throw noWorker(link.server, error);
      });
    const now = await this.#mirror.follow();
    if (!answer) return this.#ask(now, requests, bytes);
    if (answer.refusal) throw refused(store, answer.refusal);
    return answer.changed;
  }

  /** With no workflow, no step is at work either, and the mirror is all that there is of the run. */
  async #startAnew(requests: RunRequest[]): Promise<boolean> {
    const store = this.#store;
    const run = fromState(structuredClone(toState(store.run)));
    const entries: JournalEntry[] = [];
    const lost = runningNodes(run).map(
      ({ progress }): RunRequest => ({ type: "end", serial: progress.attempt?.serial ?? 0, end: "interrupted" }),
    );
    for (const wanted of [...lost, ...requests]) {
      const at = Math.max(Date.now(), run.updatedAt);
      const outcome = transition(run, wanted, { at, liveness: () => "dead" });
      if ("refusal" in outcome) throw refused(store, outcome.refusal);
      if (outcome.events.length > 0) entries.push({ seq: run.seq, at, events: structuredClone(outcome.events) });
    }
    if (entries.length === 0) return false;
    await startWorkflow(this.#mirror.link, store.path, run);
    copyEntries(store, entries);
    store.snapshot();
    return true;
  }
}
