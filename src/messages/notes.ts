// What becomes of the user's notes. In these messages, `resume` is the resume command of the caller's driver.
import type { Run } from "../core/run.ts";
import { isFinished, statusOf } from "../core/run-status.ts";
import { isDone } from "../core/step-tree-queries.ts";
import { agentStepsLeft, stepToRedo, unseenNotes } from "../core/user-messages.ts";
import { oneLine, shellWord } from "./escape-and-quote.ts";
import { joinWords, type Localized, words } from "./localization.ts";
import { idList } from "./stop-reasons.ts";

const MAX_QUOTED_NOTES = 3;

/** The notes are already recorded, so the redo is a resume. That is refused while a driver is at work. */
function redoWords(run: Run, reference: string, resume: string): Localized[] {
  const step = stepToRedo(run)?.id;
  if (step === undefined) return [];
  const command = `${resume} ${shellWord(reference)} --from ${shellWord(step)}`;
  const when = statusOf(run) === "running" ? words(", once the run has stopped", "待运行停下后，") : words("", "");
  return [words(`To redo the work with it${when.en}: ${command}`, `${when.zh}如需按留言重做：${command}`)];
}

/** For a note that has just been recorded: which agents get it, or that none is left. `from` is the step that it redoes. */
export function noteReadersWords(run: Run, from?: string): Localized {
  const left = agentStepsLeft(run);
  const atWork = idList(left.filter(({ progress }) => progress.phase === "running"));
  const toCome = idList(left.filter(({ progress }) => progress.phase !== "running"));
  const lines = [
    from === undefined
      ? words("Noted.", "已记下留言。")
      : words(
          `Noted. ${from} and all that depends on it will be done again.`,
          `已记下留言。${from} 及所有依赖它的步骤将重做。`,
        ),
    atWork &&
      words(
        `At work, and given it at once if the agent's program allows that: ${atWork}`,
        `正在工作，若其智能体程序支持则立即收到：${atWork}`,
      ),
    toCome && words(`Still to come, and will be given it: ${toCome}`, `随后执行，届时会收到：${toCome}`),
    left.length === 0 &&
      words("No agent step is left, so no agent will read it.", "已没有待执行的智能体步骤，因此不会有智能体读到它。"),
  ].flatMap((line) => line || []);
  return joinWords(lines, "\n");
}

/** Whether a note comes after the work. The agent steps that are left, if any, may only review it or describe it. */
export function isTooLateForNote(run: Run): boolean {
  const worker = stepToRedo(run);
  return agentStepsLeft(run).length === 0 || (worker !== undefined && isDone(worker));
}

/** `noteReadersWords`, and the redo if the note is too late for the work. */
export function noteFateWords(
  run: Run,
  reference: string,
  { from, resume = "wfe resume" }: { from?: string; resume?: string } = {},
): Localized {
  const offersRedo = from === undefined ? isTooLateForNote(run) : agentStepsLeft(run).length === 0;
  return joinWords([noteReadersWords(run, from), ...(offersRedo ? redoWords(run, reference, resume) : [])], "\n");
}

/** Names the notes that no agent was given, with the redo. Empty while the run goes on, or is paused before an agent step. */
export function unseenNotesWords(run: Run, reference: string, resume = "wfe resume"): Localized[] {
  const [notes, status] = [unseenNotes(run), statusOf(run)];
  if (notes.length === 0 || status === "running") return [];
  const resumeDelivers = run.cancelled === undefined && agentStepsLeft(run).length > 0;
  if (resumeDelivers && !isFinished(status)) return [];
  const earlier = notes.length - MAX_QUOTED_NOTES;
  return [
    ...(earlier > 0
      ? [words(`No agent was given ${earlier} of your earlier notes.`, `更早的 ${earlier} 条留言没有智能体收到。`)]
      : []),
    ...notes.slice(-MAX_QUOTED_NOTES).map(({ text }) => {
      const note = oneLine(text.text);
      return words(`No agent was given your note: ${note}`, `没有智能体收到你的留言：${note}`);
    }),
    ...(resumeDelivers ? [] : redoWords(run, reference, resume)),
  ];
}
