// Text files as people save them: UTF-8, UTF-16 or GBK, with or without a BOM, with any line ends.
import { isUtf8 } from "node:buffer";
import { closeSync, openSync } from "node:fs";
import { type Localized, words } from "../messages/localization.ts";
import { asWfeError, systemCode, WfeError } from "../messages/wfe-error.ts";
import { readUpTo } from "./streams.ts";

interface DecodeOptions {
  keepLineEnds?: boolean;
}

/** GB18030 contains GBK. The others are listed so that text in them is refused, and not misread as GBK. */
const LEGACY_ENCODINGS = ["GB18030", "Big5", "Shift_JIS", "EUC-JP", "Windows-1252", "Windows-1251"];
/** A few Chinese characters fit several encodings. They are read as GBK unless another is this many times as likely. */
const GBK_PREFERENCE = 5;
// biome-ignore lint/suspicious/noControlCharactersInRegex: no text holds these
const NOT_TEXT = /[\u0000-\u0006\u000e-\u0019\ue000-\uf8ff\ufffe\uffff\p{Surrogate}]/u;

// These two are slow to load, and UTF-8 needs neither. The build makes each a chunk of its own.
const jschardet = () => require("jschardet") as typeof import("jschardet");
const iconv = () => require("iconv-lite") as typeof import("iconv-lite");

function unreadable(name: string, cause: Localized): WfeError {
  const remedy = words("Save it as UTF-8 text.", "请将其另存为 UTF-8 文本。");
  return new WfeError("bad-encoding", words(`${name} ${cause.en}`, `${name} ${cause.zh}`), remedy);
}

const count = (text: string, kind: RegExp): number => text.length - text.replace(kind, "").length;

/**
 * Undefined unless the bytes are UTF-16. Without a BOM, the right byte order is the one that gives more ASCII and common
 * Chinese. jschardet cannot tell it: it reverses ASCII that has much punctuation, and takes Chinese prose for binary.
 */
export function utf16EncodingOf(bytes: Buffer): "utf-16le" | "utf-16be" | undefined {
  if (bytes.length % 2 !== 0) return undefined;
  const bom = bytes.toString("hex", 0, 2);
  if (bom === "fffe" || bom === "feff") return bom === "fffe" ? "utf-16le" : "utf-16be";
  if (!bytes.includes(0)) return undefined;
  const score = (text: string): number =>
    NOT_TEXT.test(text)
      ? 0
      : 2 * count(text, /[\t\n\r -~]+/g) + count(text, /[\u3000-\u3011\u4e00-\u9fa5\uff01-\uff5e]+/g);
  const [little, big] = [score(iconv().decode(bytes, "utf-16le")), score(iconv().decode(bytes, "utf-16be"))];
  if (little === big || Math.max(little, big) < 0.9 * (bytes.length / 2)) return undefined;
  return little > big ? "utf-16le" : "utf-16be";
}

function isGbk(bytes: Buffer): boolean {
  // The detector gets only the words that are not ASCII: a template's English keys would outvote its few Chinese words.
  const sample = bytes.toString("latin1").match(/[a-z]{0,8}(?:[\x80-\xff].?){1,1000}[a-z]{0,8}/gi) ?? [];
  // One or two characters are too few to detect anything from, so they are read as GBK if they are common there.
  if (/^(?:[A-Za-z ]*[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]){1,2}[A-Za-z]*$/.test(sample.join(" "))) return true;
  const guesses = jschardet().detectAll(sample.join(" "), { detectEncodings: LEGACY_ENCODINGS, minimumThreshold: 0 });
  const gbk = guesses.find(({ encoding }) => encoding === "GB18030");
  const [best] = guesses;
  // A word such as "Größe" is valid GBK too, but Chinese seldom looks like a Western word.
  if (!gbk || !best || best.encoding === "Windows-1252") return false;
  return gbk.confidence * GBK_PREFERENCE >= best.confidence;
}

function decodeGbk(bytes: Buffer, name: string): string {
  const asUtf8 = bytes.toString();
  const isDamagedUtf8 = count(asUtf8, /[\u3000-\u9fff\uff00-\uffef]+/g) > count(asUtf8, /\ufffd+/g);
  const text = !isDamagedUtf8 && isGbk(bytes) ? iconv().decode(bytes, "gb18030") : undefined;
  if (text !== undefined && !text.includes("\ufffd")) return text;
  const line = count(asUtf8.slice(0, asUtf8.indexOf("\ufffd")), /\n+/g) + 1;
  throw unreadable(
    name,
    isDamagedUtf8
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

function decode(bytes: Buffer, name: string): string {
  const utf16 = utf16EncodingOf(bytes);
  if (!utf16 && !bytes.includes(0)) return isUtf8(bytes) ? bytes.toString() : decodeGbk(bytes, name);
  const text = utf16 && iconv().decode(bytes, utf16);
  if (text !== undefined && !/[\0\p{Surrogate}]/u.test(text)) return text;
  throw unreadable(
    name,
    words("is not text: it is binary, UTF-32 or damaged UTF-16.", "不是文本：它是二进制、UTF-32 或已损坏的 UTF-16。"),
  );
}

/** The text that the bytes hold, without a BOM and with `\n` for line ends. `name` is for the error. */
export function decodeText(bytes: Uint8Array, name: string, { keepLineEnds }: DecodeOptions = {}): string {
  const text = decode(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), name).replace(/^\ufeff+/, "");
  if (keepLineEnds || !text.includes("\r")) return text;
  return text.includes("\n") ? text.replace(/\r{1,2}\n/g, "\n") : text.replaceAll("\r", "\n");
}

/** Reads no further than `maxBytes`, so an endless file is refused too. A missing file throws the system's error. */
export function readText(path: string, maxBytes: number, options: DecodeOptions = {}): string {
  const descriptor = openSync(path, "r");
  try {
    const bytes = readUpTo(descriptor, maxBytes);
    if (bytes.length <= maxBytes) return decodeText(bytes, path, options);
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
  const limit = maxBytes % 2 ** 20 === 0 ? `${maxBytes / 2 ** 20} MiB` : `${maxBytes} B`;
  throw new WfeError(
    "too-large",
    words(`${path} is larger than the limit of ${limit}.`, `${path} 超过了 ${limit} 的大小上限。`),
    words("Keep long material in a file of its own, and name its path.", "请把长内容放进单独的文件，只写它的路径。"),
  );
}

const NO_FILE = words("does not exist.", "不存在。");
const NO_PERMISSION = words("cannot be read: permission is denied.", "无法读取：没有权限。");
const READ_FAULTS: Record<string, Localized> = {
  ENOENT: NO_FILE,
  ENOTDIR: NO_FILE,
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
};

/** `readText` for a file that the user has named. `ifMissing` is the remedy for a wrong path. */
export function readNamedFile(path: string, maxBytes: number, ifMissing?: Localized): string {
  try {
    return readText(path, maxBytes);
  } catch (error) {
    const code = systemCode(error);
    if (code === undefined) throw error;
    const cause = READ_FAULTS[code] ?? words(`cannot be read (${code}).`, `无法读取（${code}）。`);
    const remedy = (cause === NO_FILE && ifMissing) || asWfeError(error).remedy;
    throw new WfeError("system", words(`${path} ${cause.en}`, `${path} ${cause.zh}`), remedy);
  }
}
