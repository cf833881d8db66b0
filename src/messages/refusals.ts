// The errors for refused requests. Each says what can be done instead.

import { openQuestions } from "../core/questions.ts";
import { readyNodes } from "../core/ready-steps.ts";
import type { NoCheckpointsCause, ReloadConflictKind, RequestRefusal } from "../core/requests.ts";
import type { Run, StepNode } from "../core/run.ts";
import type { PermissionDenialCode } from "../core/run-operation-permissions.ts";
import { stepStatusOf } from "../core/run-status.ts";
import { allNodes, kindOf, nodeOf } from "../core/step-tree-queries.ts";
import { userMessagesOf } from "../core/user-messages.ts";
import { oneLine, shellWord } from "./escape-and-quote.ts";
import { joinWords, type Localized, words } from "./localization.ts";
import { questionWords } from "./questions.ts";
import { idList, idleWords } from "./stop-reasons.ts";
import { didYouMean, nearest } from "./suggest.ts";
import { WfeError } from "./wfe-error.ts";

type CauseAndRemedy = [what: Localized, remedy: Localized];

function whatCanBeDone(run: Run, reference: string): Localized {
  const [ids, command] = [idList(readyNodes(run)), `wfe next ${shellWord(reference)}`];
  return ids
    ? words(`Ready now: ${ids}. See: ${command}`, `现在可执行：${ids}。参见：${command}`)
    : idleWords(run, reference);
}

function unknownStep(run: Run, step: string): CauseAndRemedy {
  const [guess, ids] = [nearest(step, run.nodes.keys()), idList(allNodes(run))];
  return [
    words(`The run has no step "${step}".`, `该运行没有步骤「${step}」。`),
    guess ? didYouMean(guess) : words(`Its steps: ${ids}`, `现有步骤：${ids}`),
  ];
}

function outOfOrder(run: Run, node: StepNode, reference: string): CauseAndRemedy {
  const [status, name, step] = [stepStatusOf(run, node), shellWord(reference), shellWord(node.id)];
  const what = words(
    `Step "${node.id}" is ${status}, and cannot be changed so.`,
    `步骤「${node.id}」的状态是 ${status}，不能这样更改。`,
  );
  const advise = (command: string): Localized => words(`To do it again: ${command}`, `如需重做：${command}`);
  if (node.progress.stop) return [what, advise(`wfe update ${name} ${step} running`)];
  if (status === "completed" || status === "skipped") return [what, advise(`wfe resume ${name} --from ${step}`)];
  return [what, whatCanBeDone(run, reference)];
}

function notReady(node: StepNode): Localized {
  const ids = idList(node.dependencies.filter((dependency) => !dependency.cleared));
  return words(
    `Step "${node.id}" is not ready${ids && `: it waits for ${ids}`}.`,
    `步骤「${node.id}」尚未就绪${ids && `：它在等待 ${ids}`}。`,
  );
}

function notAnAgentStep(node: StepNode, reference: string): CauseAndRemedy {
  const [name, kind] = [shellWord(reference), kindOf(node) === "each" ? "for_each" : node.step.kind];
  return [
    words(
      `"${node.id}" is no agent step (${kind}), so no report can settle it.`,
      `「${node.id}」不是智能体步骤（${kind}），不能靠汇报来了结。`,
    ),
    kind === "approval"
      ? words(
          "Only the user answers it, with wfe approve or wfe reject.",
          "只能由用户通过 wfe approve 或 wfe reject 答复。",
        )
      : words(`The engine carries it out: wfe next ${name}`, `它由引擎执行：wfe next ${name}`),
  ];
}

function reloadConflict({
  step,
  conflict,
  other,
}: Extract<RequestRefusal, { code: "reload-conflict" }>): CauseAndRemedy {
  const conflicts: Record<ReloadConflictKind, Localized> = {
    removed: words("no longer has it", "已删去该步骤"),
    changed: words("changes what it does", "改变了它的内容"),
    "new-dependency": words(`makes it wait for "${other}", which has not run`, `要求它等待尚未执行的「${other}」`),
  };
  const from = `--from ${shellWord(step)}`;
  return [
    words(
      `Step "${step}" has already run, and the edited template ${conflicts[conflict].en}.`,
      `步骤「${step}」已经执行，而修改后的模板${conflicts[conflict].zh}。`,
    ),
    words(`Undo that edit, or redo the work from there by adding ${from}`, `请撤销该处修改，或加上 ${from} 从该步重做`),
  ];
}

function noCheckpoints(cause: NoCheckpointsCause, name: string): CauseAndRemedy {
  switch (cause) {
    case "no-git":
      return [
        words(
          "The run does not work in a git repository, so it has no checkpoints to go back to.",
          "此运行不在 git 仓库中工作，因此没有可供回退的检查点。",
        ),
        words(
          "Restore the files from a backup. Later runs can be undone if you first run git init in that folder.",
          "请从备份恢复文件。先在该目录执行 git init，之后的运行即可撤销。",
        ),
      ];
    case "temporal":
      return [
        words(
          "A run on Temporal works in the workers' clones and on a branch of its own, so it has changed nothing here.",
          "Temporal 上的运行在工作进程的克隆和独立分支上工作，并未改动本地文件。",
        ),
        words(
          `Do not merge its branch, or use git revert if you have. To do a step again: wfe resume ${name} --from <step>`,
          `不合并它的分支即可；若已合并，请使用 git revert。如需重做某一步：wfe resume ${name} --from <步骤>`,
        ),
      ];
    case "unrecorded":
      return [
        words(
          "The run has no checkpoints for this work, so its changes cannot be told from yours. An older wfe began it, or its folder was lost.",
          "此运行缺少这部分工作的检查点，无法区分它的改动和你的改动。它可能由旧版 wfe 启动，或其目录已丢失。",
        ),
        words(
          `Save its changes with wfe diff ${name} > run.patch, delete your own from that file, and run git apply -R run.patch`,
          `请用 wfe diff ${name} > run.patch 保存改动，从中删去你自己的部分，再执行 git apply -R run.patch`,
        ),
      ];
  }
}

const ANSWER_REFUSALS = {
  "not-asking": (id: string) => words(`Step "${id}" is not waiting for an approval.`, `步骤「${id}」并未在等待审批。`),
  "no-question": (id: string) => words(`Step "${id}" has no open question.`, `步骤「${id}」没有待答复的问题。`),
  "stale-question": (id: string) =>
    words(
      `That question of step "${id}" is not open now, so the answer was not recorded.`,
      `步骤「${id}」的那个问题现在并未等待答复，本次答复未被记录。`,
    ),
  "needs-answer": (id: string) =>
    words(
      `Step "${id}" has asked a question, which cannot be approved or rejected.`,
      `步骤「${id}」提出的是问题，需要答复，不能批准或驳回。`,
    ),
  "needs-choice": (id: string) =>
    words(
      `Step "${id}" takes only one of its choices, so nothing was recorded.`,
      `步骤「${id}」只接受它列出的选项，本次未做任何记录。`,
    ),
  "needs-approval": (id: string) =>
    words(
      `Step "${id}" is an approval, which must be approved or rejected.`,
      `步骤「${id}」是一项审批，只能批准或驳回。`,
    ),
};

/** For a refused answer: what the step asks now, or else what another step asks, or else how the answer can still be heard. */
function whatIsOpen(run: Run, node: StepNode, reference: string): Localized {
  const open = openQuestions(run);
  const own = open.find(({ step }) => step === node.id);
  if (own) return questionWords(own, reference);
  const given = userMessagesOf(run).findLast(({ question }) => question?.step === node.id);
  const [answer, tell] = [oneLine(given?.text.text ?? ""), `wfe tell ${shellWord(reference)}`];
  const earlier = [
    words(`Its last answer was: ${answer}`, `它最近得到的答复是：${answer}`),
    words(`To add to that: ${tell} <text>`, `如需补充：${tell} <内容>`),
  ];
  const other = open[0] && questionWords(open[0], reference);
  if (given) return joinWords(other ? [...earlier, other] : earlier, "\n");
  if (other) return other;
  if (node.step.kind === "approval") return whatCanBeDone(run, reference);
  return words(
    `Nothing waits for an answer. To give the run a note: ${tell} <text>`,
    `当前没有等待答复的问题。如需给该运行留言：${tell} <内容>`,
  );
}

function explainRefusal(run: Run, refusal: RequestRefusal, reference: string): CauseAndRemedy {
  const name = shellWord(reference);
  switch (refusal.code) {
    case "unknown-step":
      return unknownStep(run, refusal.step);
    case "reload-conflict":
      return reloadConflict(refusal);
    case "clean-up-owed": {
      const cancel = `wfe cancel ${shellWord(reference)}`;
      return [
        words(
          `That would discard the clean-up "${refusal.step}", which has not run yet.`,
          `这样会丢弃尚未执行的清理步骤「${refusal.step}」。`,
        ),
        words(`Run it first with ${cancel}, and then repeat this command.`, `请先用 ${cancel} 执行它，再重复本命令。`),
      ];
    }
    case "skip-within-redo":
      return [
        words(
          `--from makes "${refusal.step}" anew, so it cannot be skipped in the same call.`,
          `--from 会重新生成「${refusal.step}」，因此不能在同一次调用中跳过它。`,
        ),
        words(
          "Give --from the children to redo, not their parent.",
          "请把要重做的子步骤（而不是其父步骤）交给 --from。",
        ),
      ];
    case "cancelled":
      return [
        words("The run was cancelled.", "该运行已取消。"),
        words(
          `Start a new one, or take it up again: wfe resume ${name} --from <step>`,
          `请新建运行，或重新启用：wfe resume ${name} --from <步骤>`,
        ),
      ];
    case "ended":
      return [
        words("The run has ended, so there is nothing to pause.", "该运行已结束，无需暂停。"),
        words(`See how it ended: wfe show ${name}`, `查看结果：wfe show ${name}`),
      ];
    case "no-checkpoints":
      return noCheckpoints(refusal.cause, name);
    case "nothing-to-redo":
      return [
        words(
          "There is no undo to take back. An undo can be taken back only until the run starts another attempt.",
          "没有可取消的撤销。撤销只能在该运行开始新的尝试之前取消。",
        ),
        words(`See what the run has changed: wfe diff ${name}`, `查看此运行的改动：wfe diff ${name}`),
      ];
    case "attempt-open":
      return [
        words(
          `Step "${refusal.step}" is still at work, so nothing was changed.`,
          `步骤「${refusal.step}」仍在执行，本次未做任何改动。`,
        ),
        words(
          `Wait until it has reported, or end the run first: wfe cancel ${name}`,
          `请等它汇报完毕，或先结束该运行：wfe cancel ${name}`,
        ),
      ];
    case "stale-ticket":
      return [
        words(
          `Attempt ${refusal.serial} is not under way, so its ticket is not valid.`,
          `第 ${refusal.serial} 号尝试并未在进行，其票据无效。`,
        ),
        words(`See what is due now: wfe session next ${name}`, `查看当前待办：wfe session next ${name}`),
      ];
    case "driven":
      return [
        words(
          `wfe (pid ${refusal.owner.pid}) is at work on ${refusal.step ?? "this run"}.`,
          `wfe（pid ${refusal.owner.pid}）正在执行${refusal.step ?? "该运行"}。`,
        ),
        words(
          `Follow it with wfe show ${name}, or end it with wfe cancel ${name}`,
          `可用 wfe show ${name} 查看，或用 wfe cancel ${name} 结束`,
        ),
      ];
  }
  const node = nodeOf(run, refusal.step);
  const instead = (what: Localized): CauseAndRemedy => [what, whatCanBeDone(run, reference)];
  switch (refusal.code) {
    case "out-of-order":
      return outOfOrder(run, node, reference);
    case "not-an-agent-step":
      return notAnAgentStep(node, reference);
    case "not-failed":
      return instead(words(`Step "${node.id}" has not failed.`, `步骤「${node.id}」没有失败。`));
    case "not-asking":
    case "no-question":
    case "stale-question":
    case "needs-answer":
    case "needs-choice":
    case "needs-approval":
      return [ANSWER_REFUSALS[refusal.code](node.id), whatIsOpen(run, node, reference)];
    default:
      return instead(notReady(node));
  }
}

export function permissionError(denial: PermissionDenialCode): WfeError {
  if (denial === "own-approval") {
    return new WfeError(
      denial,
      words("A step cannot answer an approval or a question of its own run.", "步骤不能答复自己所在运行的审批或提问。"),
      words("Leave the answer to a person.", "请留给人来答复。"),
    );
  }
  return new WfeError(
    denial,
    words(
      "A step cannot steer its own run, and nothing was changed.",
      "步骤不能操控自己所在的运行，本次未做任何改动。",
    ),
    words(
      "Give the step's outcome in its own report or exit status. A step may read its run, or end it with wfe cancel.",
      "请通过步骤自己的报告或退出状态给出结果。步骤可以查看所在的运行，或用 wfe cancel 结束它。",
    ),
  );
}

/** `reference` is how the commands that the error suggests name the run. */
export function refusalError(run: Run, refusal: RequestRefusal, reference: string): WfeError {
  return new WfeError(refusal.code, ...explainRefusal(run, refusal, reference));
}
