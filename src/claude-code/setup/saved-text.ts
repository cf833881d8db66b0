// A user's file that we edit: its encoding, mark and line ends stay as they are.
import { isUtf8 } from "node:buffer";

export interface SavedText {
  /** Without its byte order mark. */
  text: string;
  /** `bytes` stands for any encoding but UTF-8 and UTF-16: only ASCII can be added to it. */
  encoding: "utf8" | "utf16" | "bytes";
  lineEnd: string;
  encode(text: string): Buffer;
}

export function savedText(bytes: Buffer): SavedText {
  const start = bytes.length % 2 === 0 ? bytes.toString("hex", 0, 2) : "";
  const [isLittle, isBig] = [/^(?:fffe|..00)/.test(start), /^(?:feff|00..)/.test(start)];
  const coding = isLittle || isBig ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  const ordered = (data: Buffer): Buffer => (isBig ? Buffer.from(data).swap16() : data);
  const whole = ordered(bytes).toString(coding);
  const mark = /^(?:\ufeff+|\xef\xbb\xbf)/.exec(whole)?.[0] ?? "";
  return {
    text: whole.slice(mark.length),
    encoding: ({ utf16le: "utf16", utf8: "utf8", latin1: "bytes" } as const)[coding],
    lineEnd: /\r*\n|\r/.exec(whole)?.[0] ?? "\n",
    encode: (text) => ordered(Buffer.from(mark + text, coding)),
  };
}
