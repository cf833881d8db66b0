// What can happen to a run. The journal stores these, so they are part of the stored format.

import type { AttemptStatus, StepResult } from "./attempt-result.ts";
import type { Owner, ProcessId } from "./machine.ts";
import type { Expansion, FailureDecision, RunConfig } from "./run.ts";
import type { TokenCounts } from "./usage.ts";
import type { Workflow } from "./workflow.ts";

/** What a driver learns about an attempt while it runs. */
export interface AttemptFacts {
  owner?: Owner;
  process?: ProcessId;
  conversation?: string;
  tree?: string;
  provider?: string;
  model?: string;
}

export type RunEvent =
  /** Its `when` held. */
  | { type: "admitted"; step: string }
  | { type: "started"; step: string; serial: number; owner?: Owner }
  | { type: "asked"; step: string; serial: number; question: string }
  /** Without an expansion, a parent goes on with the children that it has. */
  | { type: "expanded"; step: string; serial: number; expansion?: Expansion }
  | ({ type: "noted"; step: string; serial: number } & AttemptFacts)
  | { type: "claimed"; step: string; serial: number; result: StepResult; costUsd?: number; tokens?: TokenCounts }
  | {
      type: "ended";
      step: string;
      serial: number;
      end: AttemptStatus;
      result?: StepResult;
      costUsd?: number;
      tokens?: TokenCounts;
      resetAt?: number;
      blocked?: true;
      deferred?: true;
      byChild?: true;
    }
  /** `granted` marks a retry that has begun with the answer. */
  | { type: "decided"; step: string; action: FailureDecision; granted?: true }
  | { type: "skipped"; step: string; cause: "when" | "update" | "resume"; result?: StepResult }
  /** The waiting gotos of these steps apply. */
  | { type: "sent-back"; from: string[] }
  /** `--from`. */
  | { type: "redone"; step: string }
  /** A step that had stopped gets fresh tries; on a resume, fresh loops too. */
  | { type: "revived"; step: string; loops: boolean }
  | { type: "resumed" }
  | { type: "cancelled"; reason: string; step?: string }
  | { type: "configured"; setting: Partial<RunConfig> }
  | { type: "reloaded"; workflow: Workflow; inputs: Record<string, string> };
