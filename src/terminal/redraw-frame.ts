// Redraws a frame at the bottom of the terminal, below the lines that stay in its scrollback.
import { writeStream } from "../files/streams.ts";
import { capabilitiesOf, fitted, paint, type StyledLine, widthOfLine } from "./styled-text.ts";

const CSI = "\u001b[";
const [CLEAR_LINE, CLEAR_BELOW] = [`${CSI}2K`, `${CSI}J`];
/** Some terminals draw signs such as ● two cells wide. A line that wrapped would upset the count of rows. */
const [WRAP_OFF, WRAP_ON] = [`${CSI}?7l`, `${CSI}?7h`];

/** The line below the frame, where the user types. `cursor` is a column. */
export interface InputLine {
  line: StyledLine;
  cursor: number;
}

export class TerminalFrameRenderer {
  #widths: number[] = [];
  #cursor = 0;
  #drawn = "";

  /** `scrollback` is printed once, above the frame, and is never redrawn. */
  draw(scrollback: StyledLine[], frame: StyledLine[], input: InputLine = { line: [], cursor: 0 }): void {
    const { columns, colours } = capabilitiesOf(2);
    const lines = frame.map((line) => fitted(line, columns - 1));
    const text = lines.map((line) => `${CLEAR_LINE}${paint(line, colours)}\r\n`).join("");
    const foot = `${CLEAR_LINE}${paint(input.line, colours)}${CLEAR_BELOW}${CSI}${input.cursor + 1}G`;
    const drawing = `${WRAP_OFF}${text}${foot}${WRAP_ON}`;
    if (scrollback.length === 0 && drawing === this.#drawn) return;
    // A terminal that was made narrower has wrapped the lines of the last frame.
    const wrappedRows = this.#widths.reduce((sum, width) => sum + Math.max(1, Math.ceil(width / columns)), 0);
    const rows = wrappedRows + Math.floor(this.#cursor / columns);
    // A scrollback line may wrap onto a row of the old frame, whose rest must then be cleared.
    const above = scrollback.map((line) => `${CLEAR_LINE}${paint(line, colours)}${CLEAR_BELOW}\r\n`).join("");
    writeStream(2, `\r${rows > 0 ? `${CSI}${rows}A` : ""}${above}${drawing}`);
    this.#widths = lines.map(widthOfLine);
    this.#cursor = input.cursor;
    this.#drawn = drawing;
  }
}
