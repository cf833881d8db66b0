// A user's file that we edit. Its encoding, BOM and line ends stay as they are, and so does every byte that we do not change.
import { isUtf8 } from "node:buffer";
import { utf16EncodingOf } from "../../files/decode.ts";

export interface SavedText {
  /** Without its BOM. */
  text: string;
  /** `bytes` stands for any encoding but UTF-8 and UTF-16: each byte is one character, and only ASCII can be added. */
  encoding: "utf8" | "utf16" | "bytes";
  lineEnd: string;
  /** The bytes to save for an edited text. */
  encode(text: string): Buffer;
}

export function savedText(bytes: Buffer): SavedText {
  const utf16 = utf16EncodingOf(bytes);
  const coding = utf16 ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  const ordered = (data: Buffer): Buffer => (utf16 === "utf-16be" ? Buffer.from(data).swap16() : data);
  const whole = ordered(bytes).toString(coding);
  const bom = /^(?:\ufeff+|\xef\xbb\xbf)/.exec(whole)?.[0] ?? "";
  return {
    text: whole.slice(bom.length),
    encoding: ({ utf16le: "utf16", utf8: "utf8", latin1: "bytes" } as const)[coding],
    lineEnd: /\r*\n|\r/.exec(whole)?.[0] ?? "\n",
    encode: (text) => ordered(Buffer.from(bom + text, coding)),
  };
}
