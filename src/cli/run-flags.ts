// The flags that `run` and `resume` share.
import { ACCESS_LEVELS } from "../core/access.ts";
import type { RunOptions } from "../core/run.ts";
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import { oneOf } from "./choice.ts";
import { type Flag, type Flags, JSON_FLAG } from "./command.ts";

export const RUN_FLAGS: Record<string, Flag> = {
  provider: { value: "<name>", help: words("The agent program for every step", "所有步骤使用的智能体程序") },
  model: { value: "<name>", help: words("The model for every step", "所有步骤使用的模型") },
  jobs: { value: "<n>", short: "j", help: words("Steps at once", "同时执行的步骤数") },
  "max-cost": { value: "<usd>", help: words("Pause when the run has cost this much", "总费用达到此数时暂停") },
  access: {
    value: "<level>",
    help: words("A ceiling for every step: read, edit or full", "所有步骤的权限上限：read、edit 或 full"),
  },
  detach: { help: words("Go on in the background", "转入后台运行") },
  wait: { help: words("Sit out a usage limit, then go on", "遇到用量限制时等待恢复后继续") },
  temporal: {
    value: "[address]",
    help: words("Run on the workers of a Temporal server", "交给 Temporal 服务器上的 worker 执行"),
  },
  remote: {
    value: "<name>",
    help: words(
      "With --temporal: the git remote that carries the work (origin)",
      "配合 --temporal：传递成果的 git 远程仓库（默认 origin）",
    ),
  },
  json: JSON_FLAG,
};

/** The run options that the flags set. An option whose flag is absent is left out. */
export function optionsOf(flags: Flags): RunOptions {
  if (flags.has("remote") && !flags.has("temporal")) {
    throw new WfeError(
      "usage",
      words("--remote is for a run on Temporal.", "--remote 仅用于 Temporal 上的运行。"),
      words("Add --temporal, or leave --remote out.", "请加上 --temporal，或去掉 --remote。"),
    );
  }
  const options: RunOptions = {
    provider: flags.text("provider"),
    model: flags.text("model"),
    jobs: flags.number("jobs", { least: 1 }),
    maxCostUsd: flags.number("max-cost", { fractional: true }),
    access: flags.has("access") ? oneOf(ACCESS_LEVELS, flags.text("access"), "--access") : undefined,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}
