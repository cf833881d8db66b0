// A frame at the foot of the terminal that is drawn over and over, below lines that stay.
import { writeStream } from "../files/streams.ts";
import { fitted, type Line, paint, surfaceOf, widthOfLine } from "./paint.ts";

const CSI = "\u001b[";
const [CLEAR_LINE, CLEAR_BELOW] = [`${CSI}2K`, `${CSI}J`];
/** Some terminals draw signs such as ● two cells wide. A line that wrapped would upset the count of rows. */
const [WRAP_OFF, WRAP_ON] = [`${CSI}?7l`, `${CSI}?7h`];

/** The line below the frame, in which the cursor rests. */
export interface InputLine {
  line: Line;
  cursor: number;
}

export class Screen {
  #widths: number[] = [];
  #cursor = 0;
  #drawn = "";

  /** `lasting` goes above the frame, and scrolls away with the terminal's history. */
  draw(lasting: Line[], frame: Line[], entry: InputLine = { line: [], cursor: 0 }): void {
    const { columns, colours } = surfaceOf(2);
    const lines = frame.map((line) => fitted(line, columns - 1));
    const text = lines.map((line) => `${CLEAR_LINE}${paint(line, colours)}\r\n`).join("");
    const foot = `${CLEAR_LINE}${paint(entry.line, colours)}${CLEAR_BELOW}${CSI}${entry.cursor + 1}G`;
    const drawing = `${WRAP_OFF}${text}${foot}${WRAP_ON}`;
    if (lasting.length === 0 && drawing === this.#drawn) return;
    // A terminal that was made narrower has folded the lines of the last frame.
    const folded = this.#widths.reduce((sum, width) => sum + Math.max(1, Math.ceil(width / columns)), 0);
    const rows = folded + Math.floor(this.#cursor / columns);
    // A lasting line may fold, and then leaves part of an old row to be cleared.
    const above = lasting.map((line) => `${CLEAR_LINE}${paint(line, colours)}${CLEAR_BELOW}\r\n`).join("");
    writeStream(2, `\r${rows > 0 ? `${CSI}${rows}A` : ""}${above}${drawing}`);
    this.#widths = lines.map(widthOfLine);
    this.#cursor = entry.cursor;
    this.#drawn = drawing;
  }
}
