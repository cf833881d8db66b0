import { choiceNumbered, openQuestionAt } from "../../core/questions.ts";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { answerQuestion } from "../../runs/user-requests.ts";
import { textOrStdin } from "../argument-and-stdin-readers.ts";
import type { CliCommand } from "../command-types.ts";
import { withRun } from "../open-run-for-command.ts";
import { ANSWER_FLAGS, confirm, namedQuestion, tellWhatFollowsAnswer } from "../talk-to-run.ts";

export const command: CliCommand = {
  group: "run",
  usage: "<run> <step> <answer…>",
  summary: words("Answer a step's question, or pick an approval's choice", "答复步骤的提问，或选定审批的某个选项"),
  example: 'wfe answer fix-chain_20260131 fix "Keep the old name as an alias"',
  flags: ANSWER_FLAGS,
  run(call) {
    const [reference = "", step = "", ...rest] = call.args;
    const serial = namedQuestion(call.flags);
    return withRun(reference, call.out, async (store) => {
      const typed = textOrStdin(rest.join(" "))?.trimEnd() ?? "";
      const open = openQuestionAt(store.run, step);
      const choice = open && choiceNumbered(open.choices, typed);
      // A choice belongs to the question from which it was taken, even if another opens just now.
      await answerQuestion(store, step, choice ?? typed, serial ?? (choice ? open?.serial : undefined));
      const shown = oneLine(choice ?? typed);
      confirm(store, call, words(`Answered ${step}: ${shown}`, `已答复 ${step}：${shown}`));
      await tellWhatFollowsAnswer(store, call.out, open);
    });
  },
};
