// The names of the figures in statistics, and what must be said beside them.
import type { RunCost } from "../core/display-status.ts";
import { counted, type Localized, words } from "./localization.ts";

export const FIGURE_WORDS = {
  runs: words("Runs", "运行"),
  completed: words("Completed", "完成"),
  failed: words("Failed", "失败"),
  cancelled: words("Cancelled", "取消"),
  unfinished: words("Unfinished", "未结束"),
  rejections: words("Rejections", "驳回"),
  time: words("Time", "耗时"),
  tokens: words("Tokens", "Token"),
  cost: words("Cost", "费用"),
};

export const IN_ALL = words("In all", "合计");

export const unpricedWords = ({ unpriced_attempts: count }: RunCost): Localized | undefined =>
  count > 0
    ? words(
        `The cost of ${counted(count, "attempt")} is unknown. ≥ marks a sum that lacks some costs, and $? one that has none.`,
        `有 ${count} 次尝试的费用未知。≥ 表示合计中缺少部分费用，$? 表示费用全部未知。`,
      )
    : undefined;
