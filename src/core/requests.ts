// What a driver can ask of the core, and what it gets back.
import type { AttemptFacts, RunEvent } from "./events.ts";
import type { Liveness, Owner } from "./machine.ts";
import type { End, Expansion, Result, Setting } from "./run.ts";
import type { Usage } from "./usage.ts";
import type { Report, Workflow } from "./workflow.ts";

/** The values that a step needed before it could begin, as the driver worked them out. */
export type Opening =
  | { when: boolean }
  | { question: string }
  /** Left out for a parent that still has its children. */
  | { expansion?: Expansion }
  | { error: string };

export interface Ending extends Usage {
  end: Exclude<End, "withdrawn">;
  result?: Result;
  /** When an unavailable provider expects to be back. */
  resetAt?: number;
  /** What is unavailable is not the agent, and waiting does not bring it back: a merge conflict, say. */
  blocked?: true;
  /** The step's checks have run. Without this, `completed` is only a claim on a step that has any. */
  checked?: boolean;
}

export interface Resume {
  from?: string | string[];
  skip?: string[];
  reload?: { workflow: Workflow; inputs: Record<string, string> };
}

export type Request =
  /** `seq` is that of the run from which the values were worked out. */
  | { type: "open"; step: string; seq: number; opening: Opening }
  | { type: "start"; step: string; owner?: Owner }
  | ({ type: "note"; step: string; serial: number } & AttemptFacts)
  /** `byTicket`: the report comes from outside, and so counts only for an agent that the engine did not launch. */
  | ({ type: "end"; serial: number; byTicket?: boolean } & Ending)
  /** `update`: it names a step and no attempt. `reported` is the outcome of the report that the result ends with. */
  | { type: "mark"; step: string; status: Mark; result?: Result; owner?: Owner; reported?: Report["outcome"] }
  /** Applies a policy that `mark` left unapplied. With `granted`, a retry has begun with the answer. */
  | { type: "failure"; step: string; granted?: boolean }
  | { type: "answer"; step: string; approved: boolean; result: Result }
  | ({ type: "resume" } & Resume)
  | { type: "cancel"; reason: string }
  | { type: "configure"; setting: Partial<Setting> };

export type Mark = "running" | "completed" | "failed" | "skipped" | "pending" | "rejected";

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
  | { code: "reload-conflict"; step: string; conflict: Conflict; other?: string };

export type Conflict = "removed" | "changed" | "new-dependency";

/** A continuation decides once the events before it are applied and settled. It cannot refuse. */
export interface Accepted {
  events: RunEvent[];
  further?: (() => RunEvent[])[];
}

export type Decision = Accepted | { refusal: Refusal };
