// What the terminal and the dashboard call each state of a run, a step or an attempt.
import type { DisplayStatus, StepState } from "../core/display-status.ts";
import { END_WORDS } from "./events.ts";
import { type Localized, words } from "./words.ts";

const NEEDS_APPROVAL = words("needs approval", "待审批");

export const STATE_WORDS: Record<DisplayStatus | StepState, Localized> = {
  ...END_WORDS,
  pending: words("pending", "未开始"),
  running: words("running", "运行中"),
  checking: words("checking", "核验中"),
  retrying: words("retrying", "待重试"),
  approval: NEEDS_APPROVAL,
  asking: NEEDS_APPROVAL,
  paused: words("paused", "已暂停"),
  idle: words("idle", "待继续"),
  skipped: words("skipped", "已跳过"),
  cancelled: words("cancelled", "已取消"),
};
