// The conversations of agents that wait for an answer, and those that another step `continues`. An agent's program stores
// them on this machine, and they are full of the paths of one clone. So only this worker can continue one, and only in that clone.
import { readFileSync } from "node:fs";
import { continuedNode, conversationToContinue } from "../../../core/conversations.ts";
import type { EndedAttempt, Run, StepNode } from "../../../core/run.ts";
import { writeAtomically } from "../../../files/write.ts";

export interface KeptConversation {
  id: string;
  workflowId: string;
  /** The path of `run.dir` on a worker differs from one chain to the next. */
  chain: string;
  /** If the step has another attempt, or this one ends in a conflict, the conversation no longer matches the tree. */
  attempt: Pick<EndedAttempt, "serial" | "end">;
  /** The root of the clone, which no other step gets meanwhile. */
  clone?: string;
}

/** Each costs a checkout on disk. Beyond this many, the oldest conversation is given up. */
const MAX_KEPT_CLONES = 16;

/** Outlasts the worker's process. */
export class KeptConversations {
  readonly #file: string;
  /** Oldest first. */
  #kept: KeptConversation[];

  constructor(file: string) {
    this.#file = file;
    try {
      this.#kept = [...JSON.parse(readFileSync(file, "utf8"))];
    } catch {
      // Without the list, each answered step starts a new conversation.
      this.#kept = [];
    }
  }

  get workflowIds(): Set<string> {
    return new Set(this.#kept.map(({ workflowId }) => workflowId));
  }

  holdsClone(root: string): boolean {
    return this.#kept.some(({ clone }) => clone === root);
  }

  /** The conversation that the step's next attempt can continue here. */
  find(chain: string, { progress: { conversation, last } }: StepNode): KeptConversation | undefined {
    const kept = this.#kept.find((each) => each.chain === chain && each.attempt.serial === last?.serial);
    return kept?.id === conversation?.id && kept?.attempt.end === last?.end ? kept : undefined;
  }

  /** The earlier step's conversation that this step `continues`. It is kept for every try, until the run ends. */
  findContinued(chain: string, run: Run, node: StepNode): KeptConversation | undefined {
    const from = continuedNode(run, node);
    const found = from && conversationToContinue(node, from);
    return typeof found === "object"
      ? this.#kept.find((each) => each.chain === chain && each.id === found.id)
      : undefined;
  }

  keep(conversation: KeptConversation): void {
    this.#kept.push(conversation);
    const surplus = this.#kept.filter(({ clone }) => clone !== undefined).slice(0, -MAX_KEPT_CLONES);
    this.forget((each) => surplus.includes(each));
  }

  forget(matches: (conversation: KeptConversation) => boolean): void {
    this.#kept = this.#kept.filter((each) => !matches(each));
    writeAtomically(this.#file, JSON.stringify(this.#kept));
  }
}
