const KEPT_AT_EACH_END = 6000;

/** Collects a command's output in bounded memory. Beyond `maxBytes` it keeps only the start and the end. */
export class OutputCapture {
  readonly #maxBytes: number;
  #start = "";
  #end = "";
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  get isTruncated(): boolean {
    return this.#bytes > this.#maxBytes;
  }

  add(text: string): void {
    const wasTruncated = this.isTruncated;
    this.#bytes += Buffer.byteLength(text);
    if (wasTruncated) {
      this.#end = text.length >= KEPT_AT_EACH_END ? text : this.#end.slice(-KEPT_AT_EACH_END) + text;
      return;
    }
    this.#start += text;
    if (this.isTruncated)
      [this.#start, this.#end] = [this.#start.slice(0, KEPT_AT_EACH_END), this.#start.slice(-KEPT_AT_EACH_END)];
  }

  /** `gap` is shown in place of the part that was left out. */
  text(gap: string): string {
    if (!this.isTruncated) return this.#start;
    return `${this.#start.replace(/\p{Cs}$/u, "")}\n${gap}\n${this.#end.slice(-KEPT_AT_EACH_END).replace(/^\p{Cs}/u, "")}`;
  }
}
