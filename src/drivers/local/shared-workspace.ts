// The working tree that a run shares with the user, or that the steps of an isolated workflow share with each other.
import { atAttemptEnd, atAttemptStart } from "../../changes/attempt-checkpoints.ts";
import type { AttemptResult } from "../../core/attempt-result.ts";
import type { Checkpoint } from "../../core/checkpoints.ts";
import type { StepNode } from "../../core/run.ts";
import { serialOf, workingDirectoryOf } from "../../core/step-tree-queries.ts";
import type { RunStore } from "../../store/store.ts";
import type { CheckpointChange, Workspace } from "../../workspace/workspace.ts";

const mergeOf = async (store: RunStore, node: StepNode) =>
  new (await import("../../changes/merge-isolated-work.ts")).IsolatedWorkMerge(store, node);

/** The tree as one step uses it: for its attempts or, if it is isolated, for the merge of its work. */
export class SharedWorkspace implements Workspace {
  readonly #store: RunStore;
  readonly #node: StepNode;
  readonly #serial: number;
  readonly #isInGit: boolean;
  readonly #isCheck: boolean;
  /** The state for which the last merge was planned. */
  #seen: Checkpoint | undefined;

  constructor(store: RunStore, node: StepNode) {
    [this.#store, this.#node, this.#serial] = [store, node, serialOf(node)];
    this.#isInGit = workingDirectoryOf(store.run, node).baseline !== undefined;
    this.#isCheck = node.progress.claim !== undefined;
  }

  async acquire(): Promise<AttemptResult | undefined> {
    const [store, node] = [this.#store, this.#node];
    if (!this.#isInGit) return undefined;
    const hasBegun = await atAttemptStart(store, node, (begin) => store.change((submit) => begin(submit, node)));
    // The attempt has been ended already, so this result only stops the driver.
    return hasBegun ? undefined : { end: "interrupted" };
  }

  /** What a `verify` changes is no attempt's work, so no span ends after it. */
  async capture(): Promise<void> {
    const store = this.#store;
    if (this.#isInGit && !this.#isCheck)
      await atAttemptEnd(store, this.#node, (end) => store.change((submit) => end(submit, this.#serial), false));
  }

  async merge(change: CheckpointChange): Promise<string[]> {
    const merge = await mergeOf(this.#store, this.#node);
    const { isTreeChanged, planUntilUnchanged } = await import("../../workspace/live-write.ts");
    const mergeInto = async (state: Checkpoint): Promise<string[]> => {
      this.#seen = state;
      const planned = await merge.plan(state, change);
      if ("conflicts" in planned) return planned.conflicts;
      await this.restore(planned.state);
      return [];
    };
    // The write checks the files that it touches, so a plan for the recorded state mostly saves a look at the whole tree.
    const recorded = merge.targetAsRecorded;
    try {
      if (recorded && (await mergeInto(recorded)).length === 0) return [];
    } catch (error) {
      if (!isTreeChanged(error)) throw error;
    }
    return planUntilUnchanged(async () => mergeInto(await merge.targetNow()));
  }

  /** It writes only what differs from the state last seen, so it keeps what the user has done elsewhere since. */
  async restore(to: Checkpoint): Promise<void> {
    const merge = await mergeOf(this.#store, this.#node);
    await merge.write({ from: this.#seen ?? (await merge.targetNow()), to });
  }
}
