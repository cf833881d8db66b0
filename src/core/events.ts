// What can happen to a run. The journal stores these, so they are part of the stored format.
import type { ProviderDefaults } from "./agent-choice.ts";
import type { AttemptStatus, StepResult } from "./attempt-result.ts";
import type { Checkpoint, CheckpointRecord } from "./checkpoints.ts";
import type { CheckRecord, Referral } from "./checks.ts";
import type { FolderMove } from "./move-run.ts";
import type { OwnerProcess, ProcessIdentity } from "./owner-and-baseline-types.ts";
import type { FailureDecision, RunConfig, StepExpansionValues, TreeFolder } from "./run.ts";
import type { CostAndTokenUsage, TokenCounts } from "./token-usage.ts";
import type { UndoFacts } from "./undo-records.ts";
import type { ProviderChoice, Workflow } from "./workflow.ts";

/** What a driver learns about an attempt while it runs. */
export interface AttemptRuntimeDetails {
  owner?: OwnerProcess;
  process?: ProcessIdentity;
  /** Null if an agent of the caller's does this attempt, so that the step's earlier conversation is out of date. */
  conversation?: string | null;
  /** If that conversation goes on from an earlier step's: the usage in its totals that is already recorded for that step. */
  inherited?: CostAndTokenUsage;
  tree?: string;
  provider?: string;
  model?: string;
  /** How many of the run's `userMessages` the agent has been given by now. */
  heard?: number;
}

/** All the run's inputs after a change, and the values that follow from them for nested workflows that have begun. */
export interface InputsChange {
  inputs: Record<string, string>;
  nested?: [step: string, values: Pick<StepExpansionValues, "inputs" | "env">][];
}

/** A step's own tree. `from` is its state after `setup`, and `position` the number of the outer tree's checkpoints. */
export interface IsolationFacts {
  step: string;
  serial: number;
  from: Checkpoint;
  position: number;
  folder?: TreeFolder;
}

export type RunEvent =
  /** The step's `when` condition is true. */
  | { type: "admitted"; step: string }
  /** The variables in the step's `writes` have been evaluated. */
  | { type: "bounded"; step: string; writes: string[] }
  /** `round` is that of the step's `until`, or of the nearest one around it. It is only there for the attempt's history. */
  | { type: "started"; step: string; serial: number; owner?: OwnerProcess; fallback?: ProviderChoice; round?: number }
  | { type: "asked"; step: string; serial: number; question: string; choices?: string[]; round?: number }
  /** A `for_each` or workflow step gets its children. With no `expansion`, it keeps those that it has. */
  | { type: "expanded"; step: string; serial: number; expansion?: StepExpansionValues }
  | ({ type: "noted"; step: string; serial: number } & AttemptRuntimeDetails)
  | { type: "claimed"; step: string; serial: number; result: StepResult; costUsd?: number; tokens?: TokenCounts }
  | { type: "checked"; step: string; serial: number; check: CheckRecord }
  /** The step's checks leave the decision to a person. `result` is the step's if they accept. */
  | { type: "referred"; step: string; serial: number; referral: Referral; result?: StepResult }
  /** The person has decided. An `ended` event follows. */
  | { type: "ruled"; step: string; serial: number; accepted: boolean; comment?: StepResult }
  | {
      type: "ended";
      step: string;
      serial: number;
      end: AttemptStatus;
      result?: StepResult;
      choices?: string[];
      costUsd?: number;
      tokens?: TokenCounts;
      resetAt?: number;
      blocked?: true;
      providers?: ProviderDefaults;
      deferred?: true;
      byChild?: true;
      /** An approval's comment or choice, which enters all later briefs as the user's words. */
      forBriefs?: true;
    }
  /** The step has got a tree of its own, or the one that it has was checked out anew. */
  | ({ type: "isolated" } & IsolationFacts)
  /** The work in the isolated tree with this serial is now in the tree around it. */
  | { type: "merged"; step: string; serial: number }
  /** That work was not merged, and the step is done again. With `pause`, the work is kept and the run pauses with that text. */
  | { type: "conflicted"; step: string; serial: number; files: string[]; pause?: string }
  /** The user has answered the question that this attempt asked. */
  | { type: "answered"; step: string; serial: number; answer: StepResult }
  /** The user has added a note. */
  | { type: "told"; note: StepResult }
  /** The failure policy was applied. `granted`: `wfe failure` answered `retry`, so its caller has already begun the next try. */
  | { type: "decided"; step: string; action: FailureDecision; granted?: true }
  /** `finish`: the `finish_when` of step `by` holds. `unneeded`: the step is a clean-up for work that never began. */
  | {
      type: "skipped";
      step: string;
      cause: "when" | "update" | "resume" | "finish" | "unneeded";
      by?: string;
      result?: StepResult;
    }
  /** The step's `until` is false after this round. With `isLast`, its rounds are used up, and it pauses the run. */
  | { type: "repeated"; step: string; round: number; isLast?: true }
  /** The step's conditions let it complete. `outputs` holds those of a nested workflow as its data. */
  | { type: "concluded"; step: string; outputs?: StepResult; finishes?: true }
  /** The template's `outputs` are rendered, which completes the run. */
  | { type: "rendered"; outputs: StepResult }
  /** An expression about finished work has failed. The work is kept, and the run pauses. */
  | { type: "blocked"; step: string; error: string; needsReload?: true }
  /** The `always` step may run now. */
  | { type: "released"; step: string }
  /** These providers may be tried again. Without `choices`, every outage is forgotten. */
  | { type: "recovered"; choices?: ProviderChoice[] }
  /** The pending gotos of these steps reset their targets. */
  | { type: "sent-back"; from: string[] }
  /** `resume --from` resets the step and all that depends on it. */
  | { type: "redone"; step: string }
  /** A step that had paused or aborted the run gets fresh tries. With `loops`, its goto count starts from 0 too. */
  | { type: "revived"; step: string; loops: boolean }
  | ({ type: "checkpointed" } & CheckpointRecord)
  /** `wfe undo` has taken changes back. Events of their own reset the steps, or cancel the run. */
  | ({ type: "undone" } & UndoFacts)
  /** `wfe undo --redo` has brought back the changes and the steps as they were before the latest undo. */
  | { type: "undo-reverted" }
  | { type: "paused" }
  /** With `cleanUp`, only the clean-ups go on, and the run stays failed or cancelled. */
  | { type: "resumed"; cleanUp?: true }
  | ({ type: "inputs-changed" } & InputsChange)
  /** `resume --cwd`: the project lies in another folder now. */
  | { type: "moved"; moves: FolderMove[] }
  | { type: "cancelled"; reason: string; step?: string }
  | { type: "configured"; setting: Partial<RunConfig> }
  | { type: "reloaded"; workflow: Workflow; inputs: Record<string, string> };

export type EventOfType<Type> = Extract<RunEvent, { type: Type }>;
