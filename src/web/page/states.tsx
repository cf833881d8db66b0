// How each state of a run, a step or an attempt looks. Shape and word carry it as well as colour.
import type { VNode } from "preact";
import type { Standing } from "../../core/standing.ts";
import { END_WORDS } from "../../messages/events.ts";
import { type Words, words } from "../../messages/words.ts";
import type { GraphStep, StepState } from "../shapes.ts";
import { percent } from "./format.ts";
import { Icon, type IconName } from "./icons.tsx";
import { say } from "./preferences.ts";

export type State = Standing | StepState;

type Tone = "good" | "bad" | "back" | "wait" | "busy" | "quiet";

const LOOKS: Record<State, [tone: Tone, icon: IconName, name: Words]> = {
  completed: ["good", "check", END_WORDS.completed],
  failed: ["bad", "cross", END_WORDS.failed],
  crashed: ["bad", "alert", END_WORDS.crashed],
  rejected: ["back", "back", END_WORDS.rejected],
  unavailable: ["back", "pause", END_WORDS.unavailable],
  paused: ["back", "pause", words("paused", "已暂停")],
  approval: ["wait", "question", words("needs approval", "待审批")],
  asking: ["wait", "question", words("needs approval", "待审批")],
  running: ["busy", "arc", words("running", "运行中")],
  idle: ["quiet", "idle", words("not driven", "无人驱动")],
  interrupted: ["quiet", "idle", END_WORDS.interrupted],
  withdrawn: ["quiet", "stopped", END_WORDS.withdrawn],
  cancelled: ["quiet", "stopped", words("cancelled", "已取消")],
  skipped: ["quiet", "skipped", words("skipped", "已跳过")],
  pending: ["quiet", "ring", words("pending", "未开始")],
};

const KINDS: Record<GraphStep["kind"], Words> = {
  agent: words("agent", "智能体"),
  command: words("command", "命令"),
  approval: words("approval", "审批"),
  workflow: words("workflow", "子工作流"),
  each: words("for each", "逐项执行"),
};

export const toneOf = (state: State): string => `tone-${LOOKS[state][0]}`;

export const stateName = (state: State): string => say(LOOKS[state][2]).replace(/^./, (first) => first.toUpperCase());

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
