// Text files as people save them: UTF-8, UTF-16 or GBK, with or without a BOM, with any line ends.
import { isUtf8 } from "node:buffer";
import { closeSync, openSync } from "node:fs";
import { systemCode, WfeError } from "../messages/error.ts";
import { type Localized, words } from "../messages/words.ts";
import { readUpTo } from "./streams.ts";

interface DecodeOptions {
  keepLineEnds?: boolean;
}

const SAVE_AS_UTF8 = words("Save it as UTF-8 text.", "请将其另存为 UTF-8 文本。");
// biome-ignore lint/suspicious/noControlCharactersInRegex: no text holds these
const NOT_TEXT = /[\u0000-\u0006\u000e-\u0019\ue000-\uf8ff\ufffe\uffff]/;

function unreadable(name: string, cause: Localized): WfeError {
  return new WfeError("bad-encoding", words(`${name} ${cause.en}`, `${name} ${cause.zh}`), SAVE_AS_UTF8);
}

function strictly(encoding: string, bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

const count = (text: string, kind: RegExp): number => text.length - text.replace(kind, "").length;

/** Without a BOM, the right byte order is the one that gives clearly more ASCII and common Chinese. */
function unmarkedUtf16(bytes: Buffer): string | undefined {
  const [best, other] = ["utf-16le", "utf-16be"]
    .map((encoding) => strictly(encoding, bytes) ?? "\0")
    .filter((text) => !NOT_TEXT.test(text))
    .map((text) => ({
      text,
      score: 2 * count(text, /[\t\n\r -~]+/g) + count(text, /[\u3000-\u3011\u4e00-\u9fa5\uff01-\uff5e]+/g),
    }))
    .sort((a, b) => b.score - a.score);
  return best && best.score >= best.text.length * 0.9 && best.score > (other?.score ?? 0) ? best.text : undefined;
}

/** Latin-1, Big5 and Shift JIS often decode as GBK too, but into rare characters, or lone ones inside a word. */
function looksLikeGbk(bytes: Buffer): boolean {
  const isLetter = (at: number): boolean => /[a-z]/i.test(String.fromCharCode(bytes[at] ?? 0));
  let [all, common] = [0, 0];
  for (let at = 0; at < bytes.length; at++) {
    const lead = bytes[at] ?? 0;
    if (lead < 0x80) continue;
    const usual = (lead >= 0xb0 && lead <= 0xd7) || (lead >= 0xa1 && lead <= 0xa3);
    if (usual && (bytes[at + 1] ?? 0) >= 0xa1 && !(isLetter(at - 1) && isLetter(at + 2))) common++;
    all++;
    at++;
  }
  return common >= all * 0.6;
}

function notUtf8(bytes: Buffer, name: string): string {
  const lenient = bytes.toString();
  const damagedUtf8 = count(lenient, /[\u3000-\u9fff\uff00-\uffef]+/g) > count(lenient, /\ufffd+/g);
  const text = !damagedUtf8 && looksLikeGbk(bytes) ? strictly("gb18030", bytes) : undefined;
  if (text !== undefined) return text;
  const line = count(lenient.slice(0, lenient.indexOf("\ufffd")), /\n+/g) + 1;
  throw unreadable(
    name,
    damagedUtf8
      ? words(
          `is UTF-8, but line ${line} is damaged or in another encoding.`,
          `是 UTF-8 编码，但第 ${line} 行已损坏或混入了其他编码。`,
        )
      : words(
          `is in an encoding that cannot be told for sure: line ${line} is neither UTF-8 nor clearly GBK.`,
          `的编码无法确定：第 ${line} 行既不是 UTF-8，也不像 GBK。`,
        ),
  );
}

function characters(bytes: Buffer, name: string): string {
  const mark = bytes.toString("hex", 0, 2);
  const marked = mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : undefined;
  if (!marked && !bytes.includes(0)) return isUtf8(bytes) ? bytes.toString() : notUtf8(bytes, name);
  const text = marked ? strictly(marked, bytes) : unmarkedUtf16(bytes);
  if (text !== undefined && !text.includes("\0")) return text;
  throw unreadable(
    name,
    words("is not text: it is binary, UTF-32 or damaged UTF-16.", "不是文本：它是二进制、UTF-32 或已损坏的 UTF-16。"),
  );
}

/** The text that the bytes hold, without a BOM and with `\n` for line ends. `name` is for the error. */
export function decodeText(bytes: Uint8Array, name: string, { keepLineEnds }: DecodeOptions = {}): string {
  const text = characters(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), name).replace(/^\ufeff+/, "");
  if (keepLineEnds || !text.includes("\r")) return text;
  return text.includes("\n") ? text.replace(/\r{1,2}\n/g, "\n") : text.replaceAll("\r", "\n");
}

/** Reads no further than `mostBytes`, so an endless file is refused too. A missing file throws the system's error. */
export function readText(path: string, mostBytes: number, options: DecodeOptions = {}): string {
  const descriptor = openSync(path, "r");
  try {
    const bytes = readUpTo(descriptor, mostBytes);
    if (bytes.length <= mostBytes) return decodeText(bytes, path, options);
  } catch (error) {
    if (systemCode(error) !== "EISDIR") throw error;
    throw new WfeError(
      "not-a-file",
      words(`${path} is a folder.`, `${path} 是一个目录。`),
      words("A text file is needed here.", "此处需要一个文本文件。"),
    );
  } finally {
    closeSync(descriptor);
  }
  const limit = mostBytes % 2 ** 20 === 0 ? `${mostBytes / 2 ** 20} MiB` : `${mostBytes} B`;
  throw new WfeError(
    "too-large",
    words(`${path} is larger than the limit of ${limit}.`, `${path} 超过了 ${limit} 的大小上限。`),
    words("Keep long material in a file of its own, and name its path.", "请把长内容放进单独的文件，只写它的路径。"),
  );
}
