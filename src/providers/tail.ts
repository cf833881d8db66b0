/**
 * Keeps the end of a streamed text that may be too long to hold. It stores bytes, since strings would pile up on the
 * heap.
 */
export class TextTail {
  /** Whether the beginning was dropped. */
  isTruncated = false;
  private bytes = Buffer.alloc(0);
  private length = 0;
  private pendingSurrogate = "";
  private readonly minBytes: number;

  /** Keeps at least the last `minBytes` bytes, and at most about twice as many. */
  constructor(minBytes: number) {
    this.minBytes = minBytes;
  }

  add(piece: string): void {
    // Half of a surrogate pair cannot be encoded, so it is held until the other half arrives.
    const whole = this.pendingSurrogate + piece;
    this.pendingSurrogate = /[\ud800-\udbff]/.test(whole.slice(-1)) ? whole.slice(-1) : "";
    const text = this.pendingSurrogate ? whole.slice(0, -1) : whole;
    const size = Buffer.byteLength(text);
    if (this.length + size > 2 * this.minBytes && this.length > this.minBytes) {
      let start = this.length - this.minBytes;
      // Step back to the first byte of a UTF-8 character.
      while ((this.bytes.readUInt8(start) & 0xc0) === 0x80) start--;
      this.length = this.bytes.copy(this.bytes, 0, start, this.length);
      this.isTruncated ||= start > 0;
    }
    const needed = this.length + size;
    if (needed > this.bytes.length)
      this.bytes = Buffer.concat([this.bytes], Math.max(needed, Math.min(4 * needed, 2 * this.minBytes)));
    this.length += this.bytes.write(text, this.length);
  }

  text(): string {
    return this.bytes.toString("utf8", 0, this.length);
  }
}
