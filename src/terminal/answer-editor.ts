// Reads one answer from the keyboard. Readline edits the line but prints nothing, because the live view draws it.
import { createInterface, type Interface, type Key } from "node:readline";
import { writeStream } from "../files/streams.ts";

/** Keys are dropped until none has come for this long, because whatever was typed earlier is no answer. */
const QUIET_MS = 300;
/** The same for a user who is known to be typing: longer than the gaps between their keys. */
const QUIET_AFTER_TYPING_MS = 1200;
/** A line break that more text follows within this time was pasted, even if the terminal does not mark pastes. */
const PASTE_GAP_MS = 30;
const [MARK_PASTES, STOP_MARKING_PASTES] = ["\u001b[?2004h", "\u001b[?2004l"];

interface AnswerEditorOptions {
  /** The user was in the middle of another answer, whose rest must not become this one. */
  isTyping: boolean;
  /** Returns false if the text is not accepted, and stays to be corrected. */
  submit(text: string): boolean;
  redraw(): void;
}

export class AnswerEditor {
  /** False at first, while keys are still dropped. */
  isReady = false;
  /** The user has pressed Ctrl-D, the terminal has closed, or `close` was called. */
  isClosed = false;
  /** The lines that were pasted before the one with the cursor. */
  readonly earlierLines: string[] = [];
  readonly #keys: Interface = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  readonly #options: AnswerEditorOptions;
  #isPasting = false;
  #wasLineEmpty = true;
  #timer: NodeJS.Timeout | undefined;

  constructor(options: AnswerEditorOptions) {
    this.#options = options;
    this.#awaitQuiet(options.isTyping ? QUIET_AFTER_TYPING_MS : QUIET_MS);
    writeStream(2, MARK_PASTES);
    process.stdin.on("keypress", this.#onKey);
    this.#keys.on("line", (line) => this.earlierLines.push(line));
    // An error means that the terminal has closed. The SIGHUP that follows stops the run.
    this.#keys.on("error", () => this.#stop());
    // In raw mode the terminal sends no signals, so we send them ourselves.
    this.#keys.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    this.#keys.on("SIGTSTP", () => process.kill(0, "SIGTSTP"));
    this.#keys.on("close", () => this.#stop());
  }

  get beforeCursor(): string {
    return this.#keys.line.slice(0, this.#keys.cursor);
  }

  get afterCursor(): string {
    return this.#keys.line.slice(this.#keys.cursor);
  }

  get text(): string {
    return [...this.earlierLines, this.#keys.line].join("\n").trim();
  }

  close(): void {
    this.#keys.close();
  }

  #stop(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.#cancelTimer();
    process.stdin.off("keypress", this.#onKey);
    writeStream(2, STOP_MARKING_PASTES);
  }

  #cancelTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** Calls `act` unless a key comes first. Node reads pending keys before it runs an immediate, however late the timer fires. */
  #afterQuiet(ms: number, act: () => void): void {
    this.#cancelTimer();
    const timer = setTimeout(() => setImmediate(() => this.#timer === timer && act()), ms);
    this.#timer = timer;
  }

  #awaitQuiet(ms: number): void {
    this.#afterQuiet(ms, () => {
      this.#clear();
      this.isReady = true;
      this.#options.redraw();
    });
  }

  #clear(): void {
    this.#keys.write(null, { ctrl: true, name: "e" });
    this.#keys.write(null, { ctrl: true, name: "u" });
    this.earlierLines.length = 0;
    this.#wasLineEmpty = true;
  }

  /** Moves the cursor back to the end of the line before. */
  #reopenLine(): void {
    this.#keys.write(this.earlierLines.pop() ?? "");
    this.#wasLineEmpty = this.#keys.line === "";
  }

  #submit(): void {
    if (this.#options.submit(this.text)) this.#clear();
    else this.#reopenLine();
    this.#options.redraw();
  }

  /** Readline has already dealt with the key. */
  readonly #onKey = (_text: string | undefined, { name, ctrl }: Key): void => {
    if (this.isClosed) return;
    if (name === "paste-start" || name === "paste-end") this.#isPasting = name === "paste-start";
    if (!this.isReady) {
      this.#awaitQuiet(QUIET_AFTER_TYPING_MS);
      return;
    }
    if (ctrl && name === "u") this.earlierLines.length = 0;
    if (name === "backspace" && this.#wasLineEmpty) this.#reopenLine();
    this.#wasLineEmpty = this.#keys.line === "";
    const isEnter = (name === "return" || name === "enter") && !this.#isPasting;
    // One drawing follows a whole paste, and not each of its characters.
    if (isEnter) this.#afterQuiet(PASTE_GAP_MS, () => this.#submit());
    else this.#afterQuiet(0, this.#options.redraw);
  };
}
