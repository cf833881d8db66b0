// What the terminal and the dashboard call each state of a run, a step or an attempt.
import { END_WORDS } from "./events.ts";
import { words } from "./words.ts";

export const STATE_WORDS = {
  ...END_WORDS,
  pending: words("pending", "未开始"),
  running: words("running", "运行中"),
  approval: words("needs approval", "待审批"),
  paused: words("paused", "已暂停"),
  idle: words("idle", "待继续"),
  skipped: words("skipped", "已跳过"),
  cancelled: words("cancelled", "已取消"),
};
