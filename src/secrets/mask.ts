// Finds the secrets in an environment, and replaces them with *** in text.
import type { JsonValue } from "../core/workflow.ts";

export const MASK = "***";
const SECRET_NAME =
  /(?:KEY|TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(?:^|_)(?:PASS|PAT|AUTH|AUTHORIZATION|COOKIE)|_PWD)(?:_|\d*$)/i;
/** Every match of `SECRET_NAME` contains one of these. Testing them first usually saves compiling it, which takes 1 ms. */
const SECRET_NAME_PARTS = ["KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "PAT", "AUTH", "COOKIE", "_PWD"];
/** Variables that say where a secret is or what kind it is, and do not hold the secret itself. */
const ABOUT_A_SECRET =
  /_(?:FILE|PATH|DIR|SOCK|URL|URI|NAME|USER|USERNAME|TYPE|MODE|HELPER|MS|PREFIX|FIELD|COLUMN|FORMAT|LIMIT)$|^GIT_CONFIG_KEY_/i;
/** Keys that look something up or order it, and open nothing. */
const ORDINARY_KEY =
  /(?:^|_)(?:ISSUE|TICKET|STORY|EPIC|TASK|SORT|ORDER|GROUP|CACHE|FOREIGN|PARTITION|SHARD|INDEX|LOOKUP|ROW|OBJECT|IDEMPOTENCY|CITE|CITATION|TRANSLATION|PUBLIC|HOT|MON|TUR)_?KEY(?=_|\d*$)/gi;
/** The id of an issue, such as `PROJ-1234`. */
const ISSUE_ID = /^[A-Z][A-Z\d]{1,9}-\d{1,6}$/;
const URL_PASSWORD = /:\/\/[^\s:/@]*:([^\s/]+)@/g;

/** Masking `postgres` or `disabled` would mangle ordinary text, and hide nothing that could not be guessed. */
const isWorthMasking = (value: string): boolean => value.length >= 8 && !/^[A-Za-z][a-z]{0,10}$/.test(value);
/** Whether the value is a file's path. A key in base64 can start with a slash too, and is not taken for one. */
const isPath = (value: string): boolean => /^(?:~|\.{0,2})\//.test(value) && !/^(?=.*[A-Z])[\w+/=]{32,}$/.test(value);

function holdsSecret(name: string, value: string): boolean {
  if (ABOUT_A_SECRET.test(name) || isPath(value)) return false;
  return SECRET_NAME.test(name.replace(ISSUE_ID.test(value) ? /(?<!API_?)KEY/gi : ORDINARY_KEY, ""));
}

/** The values to keep out of everything that is stored or shown. */
export function secretsIn(env: Readonly<Record<string, string | undefined>>): string[] {
  const secrets = new Set<string>();
  for (const name in env) {
    const value = env[name]?.trim() ?? "";
    const upper = name.toUpperCase().replaceAll("PATH", "");
    const mayBe = SECRET_NAME_PARTS.some((stem) => upper.includes(stem));
    if (mayBe && holdsSecret(name, value)) secrets.add(value);
    if (value.includes("://")) for (const [, password = ""] of value.matchAll(URL_PASSWORD)) secrets.add(password);
  }
  return [...secrets].filter(isWorthMasking);
}

/** A text as it stands between the quotes of a JSON string. */
export const spelledInJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Each secret as it is and as JSON writes it, the longest first, since one may contain another. */
function spellingsOf(secrets: readonly string[]): string[] {
  const spellings = new Set(secrets.flatMap((secret) => [secret, spelledInJson(secret)]));
  return [...spellings].filter(Boolean).sort((a, b) => b.length - a.length);
}

/** The offset of a secret that may have been cut off by the end of the text. If there is none, the text's length. */
function partialSecretStart(text: string, from: number, spellings: string[]): number {
  let earliest = text.length;
  for (const spelling of spellings) {
    let at = text.indexOf(spelling.charAt(0), Math.max(from, text.length - spelling.length + 1));
    while (at >= 0 && !spelling.startsWith(text.slice(at))) at = text.indexOf(spelling.charAt(0), at + 1);
    if (at >= 0) earliest = Math.min(earliest, at);
  }
  return earliest;
}

/** Masks from left to right. If `more` text will follow, a tail that may be the start of a secret is held back. */
function scan(
  text: string,
  spellings: string[],
  more: boolean,
  replacementOf = (_spelling: string): string => MASK,
): { masked: string; held: string } {
  const matches = spellings.map((spelling) => ({ spelling, at: text.indexOf(spelling) }));
  let masked = "";
  let done = 0;
  let safeEnd = -1;
  for (;;) {
    if (safeEnd < done) safeEnd = more ? partialSecretStart(text, done, spellings) : text.length;
    let first = { spelling: "", at: safeEnd };
    for (const match of matches) {
      if (match.at >= 0 && match.at < done) match.at = text.indexOf(match.spelling, done);
      if (match.at >= 0 && match.at < first.at) first = match;
    }
    masked += text.slice(done, first.at);
    if (first.spelling === "") return { masked, held: text.slice(safeEnd) };
    masked += replacementOf(first.spelling);
    done = first.at + first.spelling.length;
  }
}

export const mask = (text: string, secrets: readonly string[]): string =>
  secrets.length === 0 ? text : scan(text, spellingsOf(secrets), false).masked;

/** Like `mask`, with a text of the caller's for each spelling of a secret. */
export const replaceSecrets = (
  text: string,
  secrets: readonly string[],
  replacementOf: (spelling: string) => string,
): string => scan(text, spellingsOf(secrets), false, replacementOf).masked;

/** Edits every string, keys too. */
export function mapStrings(value: JsonValue, edit: (text: string) => string): JsonValue {
  if (typeof value === "string") return edit(value);
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((inner) => mapStrings(inner, edit));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [edit(key), mapStrings(inner, edit)]));
}

export function maskJson(value: JsonValue, secrets: readonly string[]): JsonValue {
  if (secrets.length === 0) return value;
  const spellings = spellingsOf(secrets);
  return mapStrings(value, (text) => scan(text, spellings, false).masked);
}

/** Writes what `mask` would make of the whole text, wherever the chunks are cut. `real` is the same piece, unmasked. */
export function maskingStream(
  secrets: readonly string[],
  write: (masked: string, real: string) => void,
): { write(text: string): void; end(): void } {
  const spellings = spellingsOf(secrets);
  let waiting = "";
  const pass = (text: string, more: boolean): void => {
    const whole = waiting + text;
    const { masked, held } = scan(whole, spellings, more);
    waiting = held;
    if (masked) write(masked, whole.slice(0, whole.length - held.length));
  };
  return { write: (text) => pass(text, true), end: () => pass("", false) };
}
