// Why a queued run waits, and what would help.
import { awaitsFirstTurn, type QueueObstacle } from "../core/queue.ts";
import { isQueued } from "../core/queued-runs.ts";
import type { Run } from "../core/run.ts";
import { isFinished, statusOf } from "../core/run-status.ts";
import { oneLine, shellWord } from "./escape-and-quote.ts";
import { counted, type Localized, words } from "./localization.ts";
import { lineWithFiles } from "./run-summary.ts";
import { localMinute } from "./time.ts";
import { WfeError } from "./wfe-error.ts";

const NO_PROCESS = words(
  "Queued, but the process that kept its place has ended.\nGo on with: wfe resume --all",
  "在排队，但为它保留位置的进程已结束。\n继续：wfe resume --all",
);

function limitWords({ run, until, goesOn }: Extract<QueueObstacle, { kind: "limit" }>): Localized {
  const end =
    until === undefined ? words("", "") : words(` until ${localMinute(until)}`, `，直到 ${localMinute(until)}`);
  const next = goesOn
    ? words("It goes on by itself.", "之后会自动继续。")
    : words("To go on by itself: wfe resume --all --wait", "恢复后自动继续：wfe resume --all --wait");
  return words(
    `Queued: a usage limit or an outage holds the queue${end.en}, since it paused ${run}.\n${next.en}`,
    `排队中：用量限制或服务中断使 ${run} 暂停，队列随之暂缓${end.zh}。\n${next.zh}`,
  );
}

export function obstacleWords(obstacle: QueueObstacle, reference: string): Localized {
  const resume = `wfe resume ${shellWord(reference)}`;
  const anyway = words(`To start anyway: ${resume} --now`, `仍要立即开始：${resume} --now`);
  switch (obstacle.kind) {
    case "slot":
      return words(
        `Queued: it waits for its turn, at ${counted(obstacle.maxRuns, "run")} at a time (max_runs).`,
        `排队中：等待空位，同时最多 ${obstacle.maxRuns} 个运行（max_runs）。`,
      );
    case "tree":
      return words(
        `Queued: ${obstacle.run} comes first in the same working tree.`,
        `排队中：同一工作树中，${obstacle.run} 排在它前面。`,
      );
    case "idle": {
      const other = shellWord(obstacle.run);
      return words(
        `Queued: ${obstacle.run} comes first in the same working tree, and no wfe drives it just now.\nGo on with it (wfe resume ${other}) or end it (wfe cancel ${other}).\n${anyway.en}`,
        `排队中：同一工作树中，${obstacle.run} 排在它前面，但当前没有 wfe 驱动它。\n请继续它（wfe resume ${other}）或结束它（wfe cancel ${other}）。\n${anyway.zh}`,
      );
    }
    case "uncommitted": {
      const [other, start] = [
        shellWord(obstacle.run),
        words(
          `Queued: ${obstacle.run} has stopped with uncommitted work in the same working tree`,
          `排队中：${obstacle.run} 已停止，在同一工作树中留有未提交的改动`,
        ),
      ];
      const [cause = start] = lineWithFiles(start, obstacle.paths);
      return words(
        `${cause.en}\nFinish that run, commit or stash its work, or take it back (wfe undo ${other}). The queue then goes on by itself.\n${anyway.en}`,
        `${cause.zh}\n请完成该运行、提交或暂存（stash）这些改动，或将其撤销（wfe undo ${other}），之后队列会自动继续。\n${anyway.zh}`,
      );
    }
    case "limit":
      return limitWords(obstacle);
    case "branch": {
      const [name, command] = [oneLine(obstacle.branch), `git switch ${shellWord(obstacle.branch)}`];
      return words(
        `Queued: it is to work on the branch ${name}, and its working tree is on another.\nIt starts after: ${command}\n${anyway.en}`,
        `排队中：它应在分支 ${name} 上工作，但工作树已切换到别处。\n执行以下命令后即会开始：${command}\n${anyway.zh}`,
      );
    }
    case "fault":
      return words(`It could not start: ${obstacle.text}`, `未能开始：${obstacle.text}`);
  }
}

/** Undefined unless the run waits for its turn, or could not take it. Its first line is the cause, and the rest are remedies. */
export function queueWords(run: Run, isActive: boolean, reference = run.id): Localized | undefined {
  const obstacle = run.queue?.waitsFor;
  if (obstacle?.kind === "fault" && run.paused && !isFinished(statusOf(run))) return obstacleWords(obstacle, reference);
  if (!isQueued(run)) return undefined;
  if (!isActive) return NO_PROCESS;
  return obstacle && obstacle.kind !== "fault" ? obstacleWords(obstacle, reference) : words("Queued.", "排队中。");
}

/** For a command about a run's changes. */
export function refuseBeforeFirstTurn(run: Run): void {
  if (!awaitsFirstTurn(run)) return;
  throw new WfeError(
    "not-started",
    words(
      `${run.id} has not had its turn in the queue, so it has changed nothing.`,
      `${run.id} 尚未轮到，因此没有任何改动。`,
    ),
    isFinished(statusOf(run))
      ? undefined
      : words(
          `To take it out of the queue: wfe cancel ${shellWord(run.id)}`,
          `将它移出队列：wfe cancel ${shellWord(run.id)}`,
        ),
  );
}
