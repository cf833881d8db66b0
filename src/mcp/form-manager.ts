// Puts questions and approvals to the user in forms that the client shows (MCP's "elicitation"), so no model relays the answer.
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { needsOnlyAnswers, questionsToAsk } from "../core/control-status.ts";
import { type OpenQuestion, openQuestionAt } from "../core/questions.ts";
import type { Run } from "../core/run.ts";
import { sleep } from "../process/sleep.ts";
import { refreshRun } from "../runs/follow.ts";
import { answerApproval, answerQuestion, tellRun } from "../runs/user-requests.ts";
import type { RunStore } from "../store/store.ts";
import { attemptKey } from "./dispatches.ts";
import { answerIn, type FormAnswer, formOf } from "./question-form.ts";

/** The SDK's default timeout would give the user only one minute. */
const FORM_TIMEOUT_MS = 24 * 3600 * 1000;
const POLL_MS = 500;

/** A question may have been answered elsewhere, and its step may even have asked another since. */
const isOpen = (run: Run, { step, serial }: OpenQuestion): boolean => openQuestionAt(run, step)?.serial === serial;

async function record(store: RunStore, { step, serial }: OpenQuestion, given: FormAnswer): Promise<void> {
  if ("answer" in given) return answerQuestion(store, step, given.answer, serial);
  const { approved, comment, choice } = given;
  // The step's result is the choice alone, so a comment on it becomes a note. It must be there before the next step starts.
  if (choice !== undefined && comment.trim()) await tellRun(store, comment);
  await answerApproval(store, step, approved, choice ?? comment, serial);
}

export class FormManager {
  /** A form stays open when its tool call times out, so that the user's typing is kept. Later calls wait for it. */
  readonly #open = new Map<string, Promise<FormAnswer | undefined>>();
  readonly #dismissed = new Set<string>();
  readonly #server: Server;
  readonly #disconnected: AbortSignal;

  constructor(server: Server, disconnected: AbortSignal) {
    this.#server = server;
    this.#disconnected = disconnected;
  }

  /**
   * If the run waits only for questions and approvals, shows their forms until the user answers one, and records that
   * answer. A form that the user has dismissed is shown again only with `again`.
   */
  async ask(store: RunStore, again: boolean): Promise<FormAnswer | undefined> {
    if (!needsOnlyAnswers(store.run) || !this.#server.getClientCapabilities()?.elicitation?.form) return undefined;
    for (const question of questionsToAsk(store.run)) {
      // An answer given elsewhere may have made steps due, which must not wait behind the next form.
      if (!needsOnlyAnswers(store.run)) break;
      const key = attemptKey(store, question.serial);
      if (!isOpen(store.run, question) || (this.#dismissed.has(key) && !again)) continue;
      const form = this.#open.get(key) ?? this.#show(store, question).finally(() => this.#open.delete(key));
      this.#open.set(key, form);
      const answer = await form;
      await refreshRun(store);
      if (answer) return answer;
      this.#dismissed.add(key);
    }
    return undefined;
  }

  async #show(store: RunStore, question: OpenQuestion): Promise<FormAnswer | undefined> {
    const withdrawal = new AbortController();
    const options = { signal: withdrawal.signal, timeout: FORM_TIMEOUT_MS };
    const form = formOf(store, question);
    // The SDK's clients ignore the cancellation of request id 0, so a ping uses that id up first.
    const reply = this.#server
      .ping()
      .then(() => this.#server.elicitInput(form, options))
      .catch(() => ({ action: "cancel", content: undefined }));
    for (;;) {
      const result = await Promise.race([reply, sleep(POLL_MS)]);
      await refreshRun(store);
      const isWanted = isOpen(store.run, question) && !this.#disconnected.aborted;
      if (!result && isWanted) continue;
      if (!result) withdrawal.abort();
      if (!isWanted || result?.action !== "accept" || !result.content) return undefined;
      const answer = answerIn(question, result.content);
      if (answer) await record(store, question, answer);
      return answer;
    }
  }
}
