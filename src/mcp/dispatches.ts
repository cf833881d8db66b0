// Hands dispatches to the client. A step is claimed before its answer is sent, and that answer may never be read.

import { readFileSync } from "node:fs";
import type { RequestId } from "@modelcontextprotocol/sdk/types.js";
import { inFileOrder } from "../core/nodes.ts";
import { runningNodes } from "../core/resume.ts";
import type { StepNode } from "../core/run.ts";
import type { Language } from "../core/workflow.ts";
import { words } from "../messages/words.ts";
import { awaitingReport, type Dispatch, dispatchOf, serverOwner } from "../runs/session.ts";
import type { RunContext } from "../store/context.ts";
import { bytesOf, MAX_DISPATCH_BYTES } from "./size.ts";

export type BriefedDispatch = Dispatch & { brief: string };

/** The same however the client spells the run's path. */
export const attemptKey = ({ run }: RunContext, { progress }: StepNode): string =>
  `${run.id} ${run.createdAt} ${progress.attempt?.serial}`;

function byPath(entry: Dispatch, language: Language): BriefedDispatch {
  const brief = words(
    `Read all of the file ${entry.brief_path}. It is the brief, for which this answer has no room.`,
    `请完整阅读文件 ${entry.brief_path}。它就是任务书，因篇幅所限未放入本回答。`,
  );
  return { ...entry, brief: brief[language] };
}

/** As many entries as fit in one answer, and at least one. The room that is left goes to whole briefs. */
function pack(context: RunContext, nodes: StepNode[], language: Language): BriefedDispatch[] {
  const entries: BriefedDispatch[] = [];
  let room = MAX_DISPATCH_BYTES;
  for (const node of nodes) {
    const entry = byPath(dispatchOf(context, node, {}), language);
    if (entries.length > 0 && bytesOf(entry) >= room) break;
    entries.push(entry);
    room -= bytesOf(entry) + 1;
  }
  for (const entry of entries) {
    const brief = readFileSync(entry.brief_path, "utf8");
    const extra = bytesOf(brief) - bytesOf(entry.brief);
    if (extra > room) continue;
    entry.brief = brief;
    room -= extra;
  }
  return entries;
}

/**
 * Which answer carried each dispatch. This needs no file: the attempts belong to this process, so they count as
 * interrupted once it is gone.
 */
export class Dispatches {
  /** The server lives as long as its client, so its death tells that the client's steps were interrupted. */
  readonly owner = serverOwner();
  readonly #carriers = new Map<string, RequestId>();

  /** The steps that were claimed for the client, and that it has not been given. */
  unsent(context: RunContext): StepNode[] {
    return inFileOrder(runningNodes(context.run)).filter((node) => {
      const { owner, serial = 0 } = node.progress.attempt ?? {};
      const isOurs = owner?.pid === this.owner.pid && owner.started === this.owner.started;
      return isOurs && awaitingReport(context.run, serial) && !this.#carriers.has(attemptKey(context, node));
    });
  }

  /** The dispatches for the answer to that request. */
  take(context: RunContext, request: RequestId, language: Language): BriefedDispatch[] {
    const nodes = this.unsent(context);
    const entries = pack(context, nodes, language);
    for (const node of nodes.slice(0, entries.length)) this.#carriers.set(attemptKey(context, node), request);
    return entries;
  }

  /** The answer to that request was lost, so its dispatches go out again, with the same tickets. */
  takeBack(request: unknown): void {
    for (const [key, carrier] of this.#carriers) if (carrier === request) this.#carriers.delete(key);
  }
}
