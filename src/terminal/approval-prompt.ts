// Asks for approvals at the keyboard, one at a time, while the rest of the run goes on.
import { createInterface, type Interface } from "node:readline";
import type { StepNode } from "../core/run.ts";
import { isFinished, statusOf } from "../core/run-status.ts";
import { inFileOrder } from "../core/step-tree-queries.ts";
import type { Language } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { asWfeError } from "../messages/wfe-error.ts";
import { answerApproval } from "../runs/user-requests.ts";
import type { RunStore } from "../store/store.ts";
import type { InputLine } from "./redraw-frame.ts";
import { STATE_STYLES } from "./state-styles.ts";
import { fitted, paragraph, type StyledLine, span } from "./styled-text.ts";
import { cutStart, widthOf } from "./width.ts";

/** Keys are ignored for this long after a question appears, because whatever was typed earlier is no answer to it. */
const IGNORE_KEYS_MS = 300;
const QUESTION_LINES = 200;
/** A whole word needs punctuation before its comment, so that "no problem" rejects nothing. */
const ANSWER = /^(?:([yn])(?:[\s,:，：]+|$)|(yes|no|是|否|批准|驳回)(?:\s*[,:，：]\s*|$))(.*)$/is;
const KEY_HELP = words(
  "y approves, n rejects; a comment may follow. Ctrl-D: later",
  "y 批准，n 驳回，其后可写意见；Ctrl-D 稍后再答",
);
const NOT_UNDERSTOOD = words("Start with y or n, as in: n the tests are missing", "请以 y 或 n 开头，例如：n 缺少测试");

interface PromptState {
  step: string;
  serial: number;
  keys: Interface;
  /** The question has only just appeared, so keys are still ignored. */
  ignoresKeys: boolean;
  /** The last line that the user typed was not understood. */
  misread?: true;
}

export class ApprovalPrompt {
  readonly #store: RunStore;
  readonly #language: Language;
  readonly #redraw: () => void;
  /** The serials of the approvals that were answered, or left for later. */
  readonly #settled = new Set<number>();
  #question: PromptState | undefined;
  #recording: Promise<void> | undefined;

  constructor(store: RunStore, language: Language, redraw: () => void) {
    this.#store = store;
    this.#language = language;
    this.#redraw = redraw;
  }

  /** Whether the user may still answer an approval at this keyboard. */
  get isAsking(): boolean {
    return this.#recording !== undefined || this.#unanswered().length > 0;
  }

  /** Moves on to the next open approval once the current one is answered, here or elsewhere. Returns the lines of a new question. */
  update(columns: number): StyledLine[] {
    const [open, question] = [this.#unanswered(), this.#question];
    if (question && open.some(({ progress }) => progress.attempt?.serial === question.serial)) return [];
    this.release();
    const [node] = inFileOrder(open);
    if (!node?.progress.attempt) return [];
    const { serial, question: text = "" } = node.progress.attempt;
    this.#listen(node.id, serial);
    const heading = words(`? ${oneLine(node.id)} asks`, `? ${oneLine(node.id)} 请你审批`)[this.#language];
    return [
      [span(heading, STATE_STYLES.asking.style)],
      ...paragraph(text, { indent: 2, columns, maxLines: QUESTION_LINES }),
      [],
    ];
  }

  prompt(columns: number): { lines: StyledLine[]; input: InputLine } | undefined {
    if (!this.#question || this.#question.ignoresKeys) return undefined;
    const { step, keys, misread } = this.#question;
    const label = `${cutStart(oneLine(step), Math.floor(columns / 3))} [y/n] `;
    const before = cutStart(keys.line.slice(0, keys.cursor).replaceAll("\t", " "), columns - widthOf(label) - 2);
    const line = [span(label, STATE_STYLES.asking.style), span(before), span(keys.line.slice(keys.cursor))];
    const hint = misread ? span(NOT_UNDERSTOOD[this.#language], "yellow") : span(KEY_HELP[this.#language], "dim");
    return { lines: [[], [hint]], input: { line: fitted(line, columns - 1), cursor: widthOf(label + before) } };
  }

  /** Stops reading the keyboard. The next `update` asks an open question again. */
  release(): void {
    const keys = this.#question?.keys;
    this.#question = undefined;
    keys?.close();
  }

  async close(): Promise<void> {
    this.release();
    await this.#recording;
  }

  #unanswered(): StepNode[] {
    const { run } = this.#store;
    if (run.tally.asking.size === 0 || isFinished(statusOf(run))) return [];
    return [...run.tally.asking].filter(({ progress }) => !this.#settled.has(progress.attempt?.serial ?? 0));
  }

  /** Readline edits the line but prints nothing, because the live view draws the line. */
  #listen(step: string, serial: number): void {
    const keys = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
    const question: PromptState = { step, serial, keys, ignoresKeys: true };
    this.#question = question;
    // Node reads pending keys before it runs an immediate, so they are dropped however late the timer fires.
    const timer = setTimeout(() => setImmediate(() => this.#acceptKeys(question)), IGNORE_KEYS_MS);
    process.stdin.on("keypress", this.#redraw);
    keys.on("line", (line) => this.#onLine(question, line));
    // An error means that the terminal has closed. The SIGHUP that follows stops the run.
    keys.on("error", () => this.#settled.add(serial));
    // In raw mode the terminal sends no signals, so we send them ourselves.
    keys.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    keys.on("SIGTSTP", () => process.kill(0, "SIGTSTP"));
    keys.on("close", () => {
      clearTimeout(timer);
      process.stdin.off("keypress", this.#redraw);
      if (this.#question === question) this.#settled.add(serial);
    });
  }

  #acceptKeys(question: PromptState): void {
    if (this.#question !== question || this.#settled.has(question.serial)) return;
    question.keys.write(null, { ctrl: true, name: "e" });
    question.keys.write(null, { ctrl: true, name: "u" });
    question.ignoresKeys = false;
    this.#redraw();
  }

  #onLine(question: PromptState, line: string): void {
    const { step, serial, ignoresKeys } = question;
    if (ignoresKeys || !this.#unanswered().some(({ progress }) => progress.attempt?.serial === serial)) return;
    const [, letter, word = letter, comment] = ANSWER.exec(line.trim()) ?? [];
    if (word === undefined) {
      question.misread = true;
      question.keys.write(line);
      return;
    }
    this.#settled.add(serial);
    this.#recording = answerApproval(this.#store, step, /^[y是批]/i.test(word), comment)
      .catch((error: unknown) => this.#store.warn(asWfeError(error).what))
      .finally(() => {
        this.#recording = undefined;
      });
  }
}
