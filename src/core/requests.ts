// What a driver can ask of the core, and what it gets back.
import type { AttemptResult, StepResult } from "./attempt-result.ts";
import type { AttemptFacts, RunEvent } from "./events.ts";
import type { Liveness, Owner } from "./machine.ts";
import type { Expansion, RunConfig } from "./run.ts";
import type { Report, Workflow } from "./workflow.ts";

/** The values that a step needed before it could begin, as the driver worked them out. */
export type Evaluation =
  | { when: boolean }
  | { question: string }
  /** Left out for a parent that still has its children. */
  | { expansion?: Expansion }
  | { error: string };

export interface ResumeRequest {
  from?: string | string[];
  skip?: string[];
  reload?: { workflow: Workflow; inputs: Record<string, string> };
}

export type RunRequest =
  /** `seq` is that of the run from which the values were worked out. */
  | { type: "open"; step: string; seq: number; opening: Evaluation }
  | { type: "start"; step: string; owner?: Owner }
  | ({ type: "note"; step: string; serial: number } & AttemptFacts)
  /** `byTicket`: the report comes from outside, and so counts only for an agent that the engine did not launch. */
  | ({ type: "end"; serial: number; byTicket?: boolean } & AttemptResult)
  /** `update`: it names a step and no attempt. `reported` is the outcome of the report that the result ends with. */
  | {
      type: "mark";
      step: string;
      status: UpdateStatus;
      result?: StepResult;
      owner?: Owner;
      reported?: Report["outcome"];
    }
  /** Applies a policy that `mark` left unapplied. With `granted`, a retry has begun with the answer. */
  | { type: "failure"; step: string; granted?: boolean }
  | { type: "answer"; step: string; approved: boolean; result: StepResult }
  | ({ type: "resume" } & ResumeRequest)
  | { type: "cancel"; reason: string }
  | { type: "configure"; setting: Partial<RunConfig> };

export type UpdateStatus = "running" | "completed" | "failed" | "skipped" | "pending" | "rejected";

/** All that the core may know of the world. */
export interface Now {
  /** Milliseconds since 1970. */
  at: number;
  liveness(owner: Owner): Liveness;
}

export type Refusal =
  | { code: "unknown-step"; step: string }
  | { code: "not-ready"; step: string }
  /** The step is in a phase from which the request leads nowhere. */
  | { code: "out-of-order"; step: string }
  | { code: "not-an-agent-step"; step: string }
  | { code: "not-failed"; step: string }
  | { code: "not-asking"; step: string }
  | { code: "stale-ticket"; serial: number }
  | { code: "stale-values"; step: string }
  /** A live `wfe` process is at work on the step, or on the run. */
  | { code: "driven"; step?: string; owner: Owner }
  | { code: "cancelled" }
  /** `--skip` names a child that `--from` would discard. */
  | { code: "skip-within-redo"; step: string }
  | { code: "reload-conflict"; step: string; conflict: ReloadConflict; other?: string };

export type ReloadConflict = "removed" | "changed" | "new-dependency";

/** A continuation decides once the events before it are applied and settled. It cannot refuse. */
export interface AcceptedRequest {
  events: RunEvent[];
  further?: (() => RunEvent[])[];
}

export type RequestDecision = AcceptedRequest | { refusal: Refusal };
