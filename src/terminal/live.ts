// The live view. It draws on a timer, never on an event, so that a fast run pays for few frames.
import { readHistory } from "../store/history.ts";
import type { RunStore } from "../store/store.ts";
import { Asker } from "./asker.ts";
import { workingTime } from "./attempts.ts";
import { board } from "./board.ts";
import { hasDriver } from "./follow.ts";
import { isInForeground } from "./foreground.ts";
import { type Line, paragraph, surfaceOf } from "./paint.ts";
import { Screen } from "./screen.ts";
import { setbacks } from "./setbacks.ts";
import type { Teller, View } from "./view.ts";

const FRAME_MS = 100;
/** Nothing tells a running job that it has been brought to the front. */
const FRAMES_BETWEEN_LOOKS = 10;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

export class LiveView implements View {
  readonly isLive = true;
  readonly #store: RunStore;
  readonly #out: Teller;
  readonly #screen = new Screen();
  readonly #asker: Asker | undefined;
  readonly #timer = setInterval(() => this.#tick(), FRAME_MS);
  readonly #stopListening: () => void;
  readonly #firstSeq: number;
  #lasting: Line[] = [];
  #frames = 0;
  #isInFront = isInForeground();
  #worked: { ms: number; at: number };

  constructor(store: RunStore, out: Teller, asks: boolean) {
    this.#store = store;
    this.#out = out;
    this.#firstSeq = store.run.seq;
    this.#asker = asks ? new Asker(store, out.language, () => this.#draw()) : undefined;
    this.#worked = this.#workedSoFar();
    this.#stopListening = store.listen((events, at) => {
      this.#lasting.push(...setbacks(events, at, out.language, surfaceOf(2).columns - 1));
    });
    out.listener = (text) => {
      this.#lasting.push(...paragraph(text, { indent: 0, columns: Number.POSITIVE_INFINITY, style: "yellow" }), []);
    };
    process.on("SIGCONT", this.#continued);
  }

  isAsking(): boolean {
    return this.#isInFront && this.#asker?.isAsking === true;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    process.off("SIGCONT", this.#continued);
    await this.#asker?.close();
    this.#stopListening();
    this.#out.listener = undefined;
    this.#worked = this.#workedSoFar();
    // A request that was refused before anything happened needs no picture of the run.
    const isShown = this.#frames > 0 || this.#store.run.seq > this.#firstSeq || !this.#asker;
    this.#screen.draw(this.#lasting, isShown ? [...this.#board(0), []] : []);
  }

  readonly #continued = (): void => {
    this.#screen.forget();
    this.#isInFront = isInForeground();
    if (!this.#isInFront) this.#asker?.release();
  };

  #workedSoFar(): { ms: number; at: number } {
    const [{ path, run }, at] = [this.#store, Date.now()];
    return { ms: workingTime(readHistory(path), hasDriver(run) ? at : run.updatedAt), at };
  }

  #tick(): void {
    const [{ ms, at }, now] = [this.#worked, Date.now()];
    this.#worked = { ms: this.#store.run.tally.busy.size > 0 ? ms + now - at : ms, at: now };
    this.#frames += 1;
    if (!this.#isInFront && this.#frames % FRAMES_BETWEEN_LOOKS === 0) this.#isInFront = isInForeground();
    if (this.#isInFront) this.#lasting.push(...(this.#asker?.update(surfaceOf(2).columns - 1) ?? []));
    this.#draw();
  }

  #board(rowsBelow: number, spinner?: string): Line[] {
    const { path, run } = this.#store;
    const moment = { path, run, now: Date.now(), language: this.#out.language, columns: surfaceOf(2).columns };
    return board(moment, (process.stderr.rows || 24) - rowsBelow - 2, this.#worked.ms, spinner);
  }

  #draw(): void {
    if (!this.#isInFront) return;
    const { lines = [], entry } = this.#asker?.prompt(surfaceOf(2).columns) ?? {};
    const frame = this.#board(lines.length, SPINNER[this.#frames % SPINNER.length]);
    this.#screen.draw(this.#lasting.splice(0), [...frame, ...lines], entry);
  }
}
