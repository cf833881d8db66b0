// Git's paths are bytes, and need not be UTF-8. In a string, each other byte is kept as a lone surrogate, as Python
// does, so that the name can be turned back into the same bytes.
import { isUtf8 } from "node:buffer";

const ESCAPE = 0xdc00;

export function textOfBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const escaped = (field: string): string => {
    const part = Buffer.from(field, "latin1");
    if (isUtf8(part)) return part.toString();
    return field.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE + byte.charCodeAt(0)));
  };
  // Each part of a path is decoded alone, so that a folder has one spelling whatever the names in it.
  return bytes.toString("latin1").replace(/[^\0/]+/g, escaped);
}

/** The reverse of `textOfBytes`. Pass the result to `node:fs`, which would spoil such a name given as a string. */
export const bytesOfText = (text: string): Buffer =>
  Buffer.concat(
    text.split(/(\p{Cs})/u).map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE) : Buffer.from(part))),
  );

/** The fields of `-z` input. */
export const nulTerminated = (fields: string[]): string => fields.map((field) => `${field}\0`).join("");
