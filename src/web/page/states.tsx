// How each state of a run, a step or an attempt looks. Shape and word carry it as well as colour.
import type { VNode } from "preact";
import type { DisplayStatus, StepState } from "../../core/display-status.ts";
import { STATE_WORDS } from "../../messages/states.ts";
import { type Localized, words } from "../../messages/words.ts";
import type { GraphStep } from "../shapes.ts";
import { capitalised, percent } from "./format.ts";
import { Icon, type IconName } from "./icons.tsx";
import { say } from "./preferences.ts";

export type State = DisplayStatus | StepState;

type Tone = "good" | "bad" | "back" | "wait" | "busy" | "quiet";

const LOOKS: Record<State, [tone: Tone, icon: IconName]> = {
  completed: ["good", "check"],
  failed: ["bad", "cross"],
  crashed: ["bad", "alert"],
  rejected: ["back", "back"],
  unavailable: ["back", "pause"],
  paused: ["back", "pause"],
  approval: ["wait", "question"],
  asking: ["wait", "question"],
  running: ["busy", "arc"],
  checking: ["busy", "arc"],
  retrying: ["quiet", "redo"],
  idle: ["quiet", "idle"],
  interrupted: ["quiet", "idle"],
  withdrawn: ["quiet", "stopped"],
  cancelled: ["quiet", "stopped"],
  skipped: ["quiet", "skipped"],
  pending: ["quiet", "ring"],
};

const KINDS: Record<GraphStep["kind"], Localized> = {
  agent: words("agent", "智能体"),
  command: words("command", "命令"),
  approval: words("approval", "审批"),
  workflow: words("workflow", "子工作流"),
  each: words("for each", "逐项执行"),
};

export const hasEnded = (state: DisplayStatus): boolean => ["completed", "failed", "cancelled"].includes(state);

export const toneOf = (state: State): string => `tone-${LOOKS[state][0]}`;

export const stateName = (state: State): string => capitalised(say(STATE_WORDS[state]));

/** Who or what carries the step out. */
export const performer = ({ agent, kind }: GraphStep): string => agent ?? say(KINDS[kind]);

/** `silent` where the state's name stands beside it. */
export function StateIcon({ state, silent }: { state: State; silent?: boolean }): VNode {
  const [tone, icon] = LOOKS[state];
  const drawn = <Icon name={icon} solid={tone !== "quiet" && tone !== "busy"} />;
  if (silent) return <span class={`state ${toneOf(state)}`}>{drawn}</span>;
  return (
    <span class={`state ${toneOf(state)}`} role="img" aria-label={stateName(state)} title={stateName(state)}>
      {drawn}
    </span>
  );
}

export function Badge({ state }: { state: State }): VNode {
  return (
    <span class={`badge ${toneOf(state)}`}>
      <StateIcon state={state} silent />
      {stateName(state)}
    </span>
  );
}

export function Meter({ share, state }: { share: number; state: State }): VNode {
  return (
    <span class={`meter ${toneOf(state)}`}>
      <span style={{ width: percent(share) }} />
    </span>
  );
}
