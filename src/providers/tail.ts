/** The end of a text that arrives in pieces and may be too long to hold. Bytes, since strings would pile up on the heap. */
export class Tail {
  /** Whether the beginning was dropped. */
  cut = false;
  private bytes = Buffer.alloc(0);
  private length = 0;
  private half = "";
  private readonly least: number;

  /** Keeps at least the last `least` bytes, and about twice that at most. */
  constructor(least: number) {
    this.least = least;
  }

  add(piece: string): void {
    // Half of a surrogate pair has no bytes; it waits for its other half.
    const whole = this.half + piece;
    this.half = /[\ud800-\udbff]/.test(whole.slice(-1)) ? whole.slice(-1) : "";
    const text = this.half ? whole.slice(0, -1) : whole;
    const size = Buffer.byteLength(text);
    if (this.length + size > 2 * this.least && this.length > this.least) {
      let start = this.length - this.least;
      // Back to the first byte of a character.
      while ((this.bytes.readUInt8(start) & 0xc0) === 0x80) start--;
      this.length = this.bytes.copy(this.bytes, 0, start, this.length);
      this.cut ||= start > 0;
    }
    const needed = this.length + size;
    if (needed > this.bytes.length)
      this.bytes = Buffer.concat([this.bytes], Math.max(needed, Math.min(4 * needed, 2 * this.least)));
    this.length += this.bytes.write(text, this.length);
  }

  text(): string {
    return this.bytes.toString("utf8", 0, this.length);
  }
}
