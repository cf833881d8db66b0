import type { AttemptResult } from "../core/attempt-result.ts";
import type { ProcessId } from "../core/machine.ts";
import type { TokenCounts } from "../core/usage.ts";
import type { AccessLevel, JsonValue, Language } from "../core/workflow.ts";
import type { Localized } from "../messages/words.ts";
import type { AgentProgram } from "./program.ts";

/** One attempt of an agent step, with every variable filled in. */
export interface AgentCall {
  /** All that the agent is told. */
  brief: string;
  cwd: string;
  /** The whole environment for the agent's process, with `WFE_RUN`, `WFE_STEP` and the rest. */
  env: Record<string, string>;
  model: string | undefined;
  access: AccessLevel;
  /** Command patterns (`npm test *`) and tools (`WebSearch`) granted beyond `access`. */
  allow: string[];
  /** Folders beyond `cwd` to which `access` applies. */
  dirs: string[];
  /** The run's folder, which every step may read. */
  runFolder: string;
  /** What the report's `data` must match. */
  outputSchema: JsonValue | undefined;
  language: Language;
  /** The conversation of an attempt that was cut short, and what has been charged for it so far. */
  resume: { conversation: string; costUsd: number; tokens?: TokenCounts } | undefined;
  /** Fires on a timeout, a cancel or Ctrl-C. The call then ends its processes and returns. */
  signal: AbortSignal;
  /** Adds to the attempt's log, which people read. */
  log(text: string): void;
  /** Records, as soon as it is known, what it takes to clean up or go on after a crash. */
  note(facts: { process?: ProcessId; conversation?: string; model?: string }): void;
}

/** An agent program that can carry out steps. */
export interface AgentProvider {
  /** For `wfe doctor` to look for. */
  program?: AgentProgram;
  /** Whether a model is surely another provider's. */
  isForeignModel?(model: string): boolean;
  /** The model for a step that has none, where that is not left to the program. */
  defaultModel?(env: Record<string, string>, cwd: string): string | undefined;
  /** What the user should know before a run whose steps use these levels of access. */
  caveats?(accesses: ReadonlySet<AccessLevel>, env: Record<string, string>, cwd: string): Localized[];
  /** For a provider that gives costs: the model that a call with `model` would use, if its price may be unknown. */
  unpricedModel?(model: string | undefined, env: Record<string, string>, cwd: string): string | undefined;
  /** The environment with the variables of a provider in the settings, where adding them is not enough. */
  environment?(inherited: Record<string, string>, own: Record<string, string>, cwd: string): Record<string, string>;
  /**
   * Resolves once all of the agent's processes have exited. The result is not yet masked, and its cost and tokens are
   * for this call alone. A call that the signal stopped ends as `crashed`.
   */
  call(call: AgentCall): Promise<AttemptResult>;
}
