const KEPT_AT_EACH_END = 6000;

/** Output of any length in bounded memory: all of it up to `most` bytes, and beyond that its start and its end. */
export class Capture {
  readonly #most: number;
  #start = "";
  #end = "";
  #bytes = 0;

  constructor(most: number) {
    this.#most = most;
  }

  get isCut(): boolean {
    return this.#bytes > this.#most;
  }

  add(text: string): void {
    const wasCut = this.isCut;
    this.#bytes += Buffer.byteLength(text);
    if (wasCut) {
      this.#end = text.length >= KEPT_AT_EACH_END ? text : this.#end.slice(-KEPT_AT_EACH_END) + text;
      return;
    }
    this.#start += text;
    if (this.isCut)
      [this.#start, this.#end] = [this.#start.slice(0, KEPT_AT_EACH_END), this.#start.slice(-KEPT_AT_EACH_END)];
  }

  /** `gap` stands for what was left out. */
  text(gap: string): string {
    if (!this.isCut) return this.#start;
    return `${this.#start.replace(/\p{Cs}$/u, "")}\n${gap}\n${this.#end.slice(-KEPT_AT_EACH_END).replace(/^\p{Cs}/u, "")}`;
  }
}
