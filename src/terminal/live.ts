// The live view. It draws on a timer, never on an event, so that a fast run pays for few frames.
import { isatty } from "node:tty";
import { runningNodes } from "../core/resume.ts";
import { statusOf } from "../core/status.ts";
import type { Language } from "../core/workflow.ts";
import { overviewOf } from "../store/history.ts";
import type { RunStore } from "../store/store.ts";
import { stepStates } from "../views/run.ts";
import { Asker } from "./asker.ts";
import { board } from "./board.ts";
import { isInForeground } from "./foreground.ts";
import { type Line, paragraph, surfaceOf } from "./paint.ts";
import { Screen } from "./screen.ts";
import { setbacks } from "./setbacks.ts";

const FRAME_MS = 100;
/** Nothing tells a running job that it has been brought to the front. */
const FRAMES_BETWEEN_LOOKS = 10;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** For how long steps had been at work by `at`. */
interface Worked {
  ms: number;
  at: number;
  goesOn: boolean;
}

/** The part of a command's output that a view of a run's progress needs. */
export interface ProgressOutput {
  readonly language: Language;
  tell(text: string): void;
  listener: ((text: string) => void) | undefined;
}

export class LiveView {
  readonly isLive = true;
  readonly #store: RunStore;
  readonly #out: ProgressOutput;
  readonly #screen = new Screen();
  readonly #asker: Asker | undefined;
  readonly #timer = setInterval(() => this.#tick(), FRAME_MS);
  readonly #stopListening: () => void;
  readonly #drives: boolean;
  readonly #firstSeq: number;
  #lasting: Line[] = [];
  #frames = 0;
  #isInFront = isInForeground();
  #worked: Worked;

  constructor(store: RunStore, out: ProgressOutput, drives: boolean) {
    this.#drives = drives;
    this.#store = store;
    this.#out = out;
    this.#firstSeq = store.run.seq;
    this.#asker = drives && isatty(0) ? new Asker(store, out.language, () => this.#draw()) : undefined;
    this.#worked = this.#workedSoFar();
    this.#stopListening = store.listen((events, at) => {
      this.#countWork();
      this.#lasting.push(...setbacks(events, at, out.language, surfaceOf(2).columns - 1));
    });
    out.listener = (text) => {
      this.#lasting.push(...paragraph(text, { indent: 0, columns: Number.POSITIVE_INFINITY, style: "yellow" }), []);
    };
    process.once("SIGTSTP", this.#suspend);
  }

  isAsking(): boolean {
    return this.#isInFront && this.#asker?.isAsking === true;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    process.off("SIGTSTP", this.#suspend);
    await this.#asker?.close();
    this.#stopListening();
    this.#out.listener = undefined;
    this.#worked = this.#workedSoFar();
    // A request that was refused before anything happened needs no picture of the run.
    const isWanted = !this.#drives || statusOf(this.#store.run) === "completed";
    const isShown = this.#frames > 0 || this.#store.run.seq > this.#firstSeq || isWanted;
    this.#screen.draw(this.#lasting, isShown ? [...this.#board(0), []] : []);
  }

  /** Ctrl-Z: the shell gets a clean terminal, and the view begins anew once it is in front again. */
  readonly #suspend = (): void => {
    this.#asker?.release();
    if (this.#isInFront) this.#screen.draw(this.#lasting.splice(0), []);
    process.kill(process.pid, "SIGTSTP");
    process.once("SIGTSTP", this.#suspend);
    this.#isInFront = isInForeground();
  };

  #workedSoFar(): Worked {
    const [{ path, run }, at] = [this.#store, Date.now()];
    return {
      ms: overviewOf(path, run).duration_ms,
      at,
      goesOn: runningNodes(run).length > 0,
    };
  }

  #countWork(): void {
    const [{ ms, at, goesOn }, now] = [this.#worked, Date.now()];
    this.#worked = { ms: goesOn ? ms + now - at : ms, at: now, goesOn: runningNodes(this.#store.run).length > 0 };
  }

  #tick(): void {
    this.#countWork();
    this.#frames += 1;
    if (!this.#isInFront && this.#frames % FRAMES_BETWEEN_LOOKS === 0) this.#isInFront = isInForeground();
    if (this.#isInFront) this.#lasting.push(...(this.#asker?.update(surfaceOf(2).columns - 1) ?? []));
    this.#draw();
  }

  #board(rowsBelow: number, spinner?: string): Line[] {
    const { path, run } = this.#store;
    const moment = {
      path,
      run,
      now: Date.now(),
      language: this.#out.language,
      columns: surfaceOf(2).columns,
      stateOf: stepStates(run),
    };
    return board(moment, (process.stderr.rows || 24) - rowsBelow - 2, this.#worked.ms, spinner);
  }

  #draw(): void {
    if (!this.#isInFront) return;
    const { lines = [], entry } = this.#asker?.prompt(surfaceOf(2).columns) ?? {};
    const frame = this.#board(lines.length, SPINNER[this.#frames % SPINNER.length]);
    this.#screen.draw(this.#lasting.splice(0), [...frame, ...lines], entry);
  }
}
