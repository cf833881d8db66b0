// A worker's clone as the place of one attempt. It holds the run's tree, or the isolated tree that the step works in.
// Its work is merged by the workflow, with the `merge` activity.
import { type AttemptResult, resultOfText } from "../../../core/attempt-result.ts";
import type { Checkpoint } from "../../../core/checkpoints.ts";
import type { AttemptRequest } from "../../../steps/attempt-input-types.ts";
import { runSetup } from "../../../steps/other-tree.ts";
import { perform } from "../../../steps/perform-attempt.ts";
import { needsSetup } from "../../../steps/setup-state.ts";
import { runFoldersOf } from "../../../store/run-context.ts";
import { readCheckoutRecord, writeCheckoutRecord } from "../../../workspace/checkout-record.ts";
import type { GitRemote } from "../../../workspace/remote.ts";
import type { TreeState } from "../../../workspace/tree-state.ts";
import type { WorkerClone } from "../../../workspace/worker-clone.ts";
import type { Workspace } from "../../../workspace/workspace.ts";
import { asTreeState, isolatedSpan } from "../checkpoints.ts";
import { type AttemptResultPayload, backendOf } from "../protocol.ts";

/** A clone that one activity has to itself, and the state that is to be checked out in it. */
export interface ReservedClone {
  clone: WorkerClone;
  remote: GitRemote;
  start: Checkpoint;
  /** How many checkpoints of its tree lead to `start`. */
  position: number;
}

export class CloneWorkspace implements Omit<Workspace, "merge"> {
  readonly root: string;
  readonly position: number;
  /** What the last `capture` found. */
  captured: Pick<AttemptResultPayload, "change" | "committed" | "heldWork"> = {};
  readonly #reserved: ReservedClone;
  readonly #request: AttemptRequest;
  /** The state that the workflow has been given, and how many merges of held work lead to it. */
  #sent: { state: TreeState; heldMerges: number };

  /** `reserved.start` must be checked out. */
  constructor(reserved: ReservedClone, request: AttemptRequest) {
    [this.#reserved, this.#request] = [reserved, request];
    [this.root, this.position] = [reserved.clone.root, reserved.position];
    this.#sent = { state: asTreeState(reserved.start), heldMerges: 0 };
  }

  /** Runs `setup` if this clone has not had it for this run. Of what that makes, only what git ignores is kept. */
  async acquire(): Promise<AttemptResult | undefined> {
    const [request, { start }] = [this.#request, this.#reserved];
    if (needsSetup(request.context.run, this.root)) {
      const result = await perform(request, async (each) => (await runSetup(each)) ?? resultOfText("completed", ""));
      if (result.end !== "completed") return result;
      await this.restore(start);
    }
    writeCheckoutRecord(this.root, { start, span: isolatedSpan(request.serial, request.node.id) });
    return undefined;
  }

  async restore(state: Checkpoint): Promise<void> {
    const [{ clone, remote }, { run }] = [this.#reserved, this.#request.context];
    await clone.restore(remote, asTreeState(state), state.branch ?? "", backendOf(run).tree?.hooks?.folder);
  }

  /** Pushes what has changed since the last capture. It can be repeated if it throws. */
  async capture(): Promise<void> {
    const [{ clone, remote }, { state: from, heldMerges }] = [this.#reserved, this.#sent];
    const { commits, left, heldWork = [] } = readCheckoutRecord(this.root);
    const unsent = heldWork.slice(heldMerges);
    const between = unsent.flatMap((each) => [each.from, each.to]);
    const to = await clone.capture(remote, from, runFoldersOf(this.#request.context.path), between);
    this.captured = {
      change: to && { from, to },
      committed: commits && { commits, left },
      heldWork: unsent.length > 0 ? unsent : undefined,
    };
    this.#sent = { state: to ?? from, heldMerges: heldWork.length };
  }

  /** Records that the files are still as they were captured, so that the next step can skip its checkout. */
  release(): void {
    this.#reserved.clone.markUnchanged(this.#sent.state);
  }
}
