// Asks for approvals at the keyboard, one at a time, while the rest of the run goes on.
import { createInterface, type Interface } from "node:readline";
import { inFileOrder } from "../core/nodes.ts";
import type { StepNode } from "../core/run.ts";
import { isFinished, statusOf } from "../core/status.ts";
import type { Language } from "../core/workflow.ts";
import { answerApproval } from "../drivers/common/control.ts";
import { asWfeError } from "../messages/error.ts";
import { oneLine } from "../messages/text.ts";
import { words } from "../messages/words.ts";
import type { RunStore } from "../store/store.ts";
import { STATE_STYLES } from "./looks.ts";
import { fitted, type Line, paragraph, span } from "./paint.ts";
import type { InputLine } from "./screen.ts";
import { cutStart, widthOf } from "./width.ts";

/** What was typed before a question appeared arrives at once, and is no answer to it. */
const DEAF_MS = 300;
const QUESTION_LINES = 200;
/** A whole word needs a mark before its comment, so that "no problem" rejects nothing. */
const ANSWER = /^(?:([yn])(?:[\s,:，：]+|$)|(yes|no|是|否|批准|驳回)(?:\s*[,:，：]\s*|$))(.*)$/is;
const KEYS = words(
  "y approves, n rejects; a comment may follow. Ctrl-D: later",
  "y 批准，n 驳回，其后可写意见；Ctrl-D 稍后再答",
);
const NOT_UNDERSTOOD = words("Start with y or n, as in: n the tests are missing", "请以 y 或 n 开头，例如：n 缺少测试");

interface Question {
  step: string;
  serial: number;
  keys: Interface;
  /** Keys are still dropped. */
  isDeaf: boolean;
  misread?: true;
}

export class Asker {
  readonly #store: RunStore;
  readonly #language: Language;
  readonly #redraw: () => void;
  /** The serials of those that were answered, or left for later. */
  readonly #settled = new Set<number>();
  #question: Question | undefined;
  #recording: Promise<void> | undefined;

  constructor(store: RunStore, language: Language, redraw: () => void) {
    this.#store = store;
    this.#language = language;
    this.#redraw = redraw;
  }

  /** Whether an answer may still come from here. */
  get isAsking(): boolean {
    return this.#recording !== undefined || this.#open().length > 0;
  }

  /** Follows the run, in which others may answer too. Gives the text of a question that it has just put. */
  update(columns: number): Line[] {
    const [open, question] = [this.#open(), this.#question];
    if (question && open.some(({ progress }) => progress.attempt?.serial === question.serial)) return [];
    this.release();
    const [node] = inFileOrder(open);
    if (!node?.progress.attempt) return [];
    const { serial, question: text = "" } = node.progress.attempt;
    this.#listen(node.id, serial);
    const heading = words(`? ${oneLine(node.id)} asks`, `? ${oneLine(node.id)} 请你审批`)[this.#language];
    return [
      [span(heading, STATE_STYLES.asking.style)],
      ...paragraph(text, { indent: 2, columns, most: QUESTION_LINES }),
      [],
    ];
  }

  prompt(columns: number): { lines: Line[]; entry: InputLine } | undefined {
    if (!this.#question || this.#question.isDeaf) return undefined;
    const { step, keys, misread } = this.#question;
    const label = `${cutStart(oneLine(step), Math.floor(columns / 3))} [y/n] `;
    const before = cutStart(keys.line.slice(0, keys.cursor).replaceAll("\t", " "), columns - widthOf(label) - 2);
    const line = [span(label, STATE_STYLES.asking.style), span(before), span(keys.line.slice(keys.cursor))];
    const hint = misread ? span(NOT_UNDERSTOOD[this.#language], "yellow") : span(KEYS[this.#language], "dim");
    return { lines: [[], [hint]], entry: { line: fitted(line, columns - 1), cursor: widthOf(label + before) } };
  }

  /** Gives the keyboard back. An open question is put again at the next `update`. */
  release(): void {
    const keys = this.#question?.keys;
    this.#question = undefined;
    keys?.close();
  }

  async close(): Promise<void> {
    this.release();
    await this.#recording;
  }

  #open(): StepNode[] {
    const { run } = this.#store;
    if (run.tally.asking.size === 0 || isFinished(statusOf(run))) return [];
    return [...run.tally.asking].filter(({ progress }) => !this.#settled.has(progress.attempt?.serial ?? 0));
  }

  /** Readline edits the line, and has no output: the live view draws it. */
  #listen(step: string, serial: number): void {
    const keys = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
    const question: Question = { step, serial, keys, isDeaf: true };
    this.#question = question;
    // However late the timer fires, the keys that wait are read before an immediate runs.
    const deafness = setTimeout(() => setImmediate(() => this.#beginToHear(question)), DEAF_MS);
    process.stdin.on("keypress", this.#redraw);
    keys.on("line", (line) => this.#hear(question, line));
    // The terminal has gone; the hang-up that comes with that stops the run.
    keys.on("error", () => this.#settled.add(serial));
    // The terminal sends no signals while it hands us single keys.
    keys.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    keys.on("SIGTSTP", () => process.kill(0, "SIGTSTP"));
    keys.on("close", () => {
      clearTimeout(deafness);
      process.stdin.off("keypress", this.#redraw);
      if (this.#question === question) this.#settled.add(serial);
    });
  }

  #beginToHear(question: Question): void {
    if (this.#question !== question || this.#settled.has(question.serial)) return;
    question.keys.write(null, { ctrl: true, name: "e" });
    question.keys.write(null, { ctrl: true, name: "u" });
    question.isDeaf = false;
    this.#redraw();
  }

  #hear(question: Question, line: string): void {
    const { step, serial, isDeaf } = question;
    if (isDeaf || !this.#open().some(({ progress }) => progress.attempt?.serial === serial)) return;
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
