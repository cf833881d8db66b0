/** The end of a text that arrives in pieces and may be too long to hold. */
export class Tail {
  /** Whether the beginning was dropped. */
  cut = false;
  private pieces: string[] = [];
  private length = 0;
  private readonly least: number;

  /** Keeps at least the last `least` characters, and not much more. */
  constructor(least: number) {
    this.least = least;
  }

  add(text: string): void {
    const last = this.pieces.length - 1;
    // Joining small pieces keeps the list short.
    if ((this.pieces[last]?.length ?? Infinity) < 4096) this.pieces[last] += text;
    else this.pieces.push(text);
    this.length += text.length;
    while (this.length - (this.pieces[0]?.length ?? 0) >= this.least) {
      this.length -= this.pieces.shift()?.length ?? 0;
      this.cut = true;
    }
  }

  text(): string {
    return this.pieces.join("");
  }
}
