// Asks the user for approvals in a form that the client shows (MCP's "elicitation"), so no model relays the answer.
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { ElicitRequestFormParams } from "@modelcontextprotocol/sdk/types.js";
import type { StepNode } from "../core/run.ts";
import { reasonOf } from "../core/run-status.ts";
import { printable } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { sleep } from "../process/sleep.ts";
import { refreshRun } from "../runs/follow.ts";
import { languageOf } from "../runs/open.ts";
import { answerApproval } from "../runs/user-requests.ts";
import type { RunStore } from "../store/store.ts";
import { attemptKey } from "./dispatches.ts";

/** The SDK's default timeout would give the user only one minute. */
const FORM_TIMEOUT_MS = 24 * 3600 * 1000;
const POLL_MS = 500;

export interface ApprovalAnswer {
  id: string;
  approved: boolean;
  comment: string;
}

/** The decision is required and has no default, because some clients accept a form by themselves if it can stay empty. */
function formOf(store: RunStore, { id, progress }: StepNode): ElicitRequestFormParams {
  const say = (en: string, zh: string): string => words(en, zh)[languageOf(store)];
  const question = progress.attempt?.question?.trim() ?? "";
  // Claude Code shows three lines of a form's message at most.
  const mayBeCut = question.split("\n").length > 2 || question.length > 160;
  const hint = say(
    " (if cut short, dismiss this form and ask for the whole question)",
    "（若显示不全，请关闭本表单并索要问题全文）",
  );
  return {
    message: printable(`${store.run.template} · ${id}${mayBeCut ? hint : ""}\n${question}`),
    requestedSchema: {
      type: "object",
      properties: {
        decision: {
          type: "string",
          title: say("Decision", "决定"),
          enum: ["approve", "reject"],
          enumNames: [say("Approve", "批准"), say("Reject", "驳回")],
        },
        comment: { type: "string", title: say("Comment", "意见") },
      },
      required: ["decision"],
    },
  };
}

export class ApprovalFormManager {
  /** A form stays open when its tool call times out, so that the user's typing is kept. Later calls wait for it. */
  readonly #open = new Map<string, Promise<ApprovalAnswer | undefined>>();
  readonly #dismissed = new Set<string>();
  readonly #server: Server;
  readonly #disconnected: AbortSignal;

  constructor(server: Server, disconnected: AbortSignal) {
    this.#server = server;
    this.#disconnected = disconnected;
  }

  /**
   * If the run waits only for approvals, shows their forms until the user answers one, and records that answer.
   * A form that the user has dismissed is shown again only with `again`.
   */
  async ask(store: RunStore, again: boolean): Promise<ApprovalAnswer | undefined> {
    const reason = reasonOf(store.run);
    if (reason?.kind !== "approval" || !this.#server.getClientCapabilities()?.elicitation?.form) return undefined;
    for (const node of reason.nodes) {
      const key = attemptKey(store, node);
      if (node.progress.phase !== "asking" || (this.#dismissed.has(key) && !again)) continue;
      const form = this.#open.get(key) ?? this.#show(store, node).finally(() => this.#open.delete(key));
      this.#open.set(key, form);
      const decision = await form;
      await refreshRun(store);
      if (decision) return decision;
      this.#dismissed.add(key);
    }
    return undefined;
  }

  async #show(store: RunStore, node: StepNode): Promise<ApprovalAnswer | undefined> {
    const [{ id }, serial] = [node, node.progress.attempt?.serial];
    const withdrawal = new AbortController();
    const options = { signal: withdrawal.signal, timeout: FORM_TIMEOUT_MS };
    const form = formOf(store, node);
    // The SDK's clients ignore the cancellation of request id 0, so a ping uses that id up first.
    const reply = this.#server
      .ping()
      .then(() => this.#server.elicitInput(form, options))
      .catch(() => ({ action: "cancel", content: undefined }));
    for (;;) {
      const answer = await Promise.race([reply, sleep(POLL_MS)]);
      await refreshRun(store);
      // The approval may have been answered elsewhere, and even have been asked again about other work.
      const isOpen = store.run.nodes.get(id)?.progress.attempt?.serial === serial && !this.#disconnected.aborted;
      if (!answer && isOpen) continue;
      if (!answer) withdrawal.abort();
      if (!isOpen || answer?.action !== "accept" || !answer.content) return undefined;
      const [approved, comment] = [answer.content.decision === "approve", String(answer.content.comment ?? "")];
      await answerApproval(store, id, approved, comment);
      return { id, approved, comment };
    }
  }
}
