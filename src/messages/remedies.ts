// The commands that would help a run that has stopped.
import type { PauseRemedy } from "../core/pause-remedies.ts";
import type { Run } from "../core/run.ts";
import { oneLine, shellWord } from "./escape-and-quote.ts";
import { type Localized, words } from "./localization.ts";
import { howToAnswerWords } from "./questions.ts";

const MAX_INPUTS = 3;
const MAX_VALUE_CHARS = 60;

function inputsWords({ inputs }: Run, all: string[], resume: string): Localized {
  const names = all.slice(0, MAX_INPUTS);
  const now = names.map((name) => `${name}=${shellWord(oneLine(inputs[name] ?? "", MAX_VALUE_CHARS))}`);
  const command = (value: string): string => [resume, ...names.map((name) => `${shellWord(name)}=${value}`)].join(" ");
  return words(
    `If ${now.join(" or ")} is wrong: ${command("<value>")}`,
    `若 ${now.join(" 或 ")} 有误：${command("<新值>")}`,
  );
}

/** A line for each remedy. `resumeCommand` is that of the caller's driver: `wfe resume` or `wfe session resume`. */
export function remedyWords(run: Run, remedies: PauseRemedy[], reference: string, resumeCommand: string): Localized[] {
  const name = shellWord(reference);
  const [resume, unattended] = [`${resumeCommand} ${name}`, `wfe resume ${name}`];
  const wordsOf = (remedy: PauseRemedy, at: number): Localized | [] => {
    const step = "step" in remedy ? shellWord(remedy.step) : "";
    switch (remedy.kind) {
      case "answer":
        return howToAnswerWords(remedy.question, reference);
      case "resume":
        return at === 0
          ? words(`Go on with: ${resume}`, `继续：${resume}`)
          : words(`Or just try again: ${resume}`, `或直接再试：${resume}`);
      case "wait":
        if (resume !== unattended) return [];
        return words(`Or have it wait until then: ${resume} --wait`, `或等到那时自动继续：${resume} --wait`);
      case "budget":
        return words(`Raise it: ${unattended} --max-cost <usd>`, `提高预算：${unattended} --max-cost <美元>`);
      case "cwd":
        return words(
          `Its folder ${oneLine(remedy.folder, 400)} is gone. If it has moved: ${resume} --cwd <folder>`,
          `其工作目录 ${oneLine(remedy.folder, 400)} 已不存在。若已移到别处：${resume} --cwd <目录>`,
        );
      case "inputs":
        return inputsWords(run, remedy.names, resume);
      case "note":
        return words(
          `To tell ${remedy.step} what to do differently: wfe tell ${name} <text> --from ${step}`,
          `如需告诉 ${remedy.step} 该怎么改：wfe tell ${name} <内容> --from ${step}`,
        );
      case "redo":
        return words(
          `To have it reworked once more: ${resume} --from ${step}`,
          `如需再返工一轮：${resume} --from ${step}`,
        );
      case "skip":
        return words(
          `Or go on without ${remedy.step}: ${resume} --skip ${step}`,
          `或跳过 ${remedy.step} 继续：${resume} --skip ${step}`,
        );
    }
  };
  return remedies.flatMap(wordsOf);
}
