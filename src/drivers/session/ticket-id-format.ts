// A ticket names one attempt: `<run>@<serial>`.

import { oneLine } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { runReference } from "../../store/paths.ts";

/** What a shell or a prompt might trip over is escaped, so that a ticket is always one plain word. */
export const ticketOf = (path: string, serial: number): string =>
  `${runReference(path).replace(/[^\w./\u3400-\u9fff-]/gu, (odd) => Buffer.from(odd).toString("hex").replace(/../g, "%$&"))}@${serial}`;

export function readTicket(ticket: string): { run: string; serial: number } {
  const [, run, serial] = /^((?:[^%]|%[\da-f]{2})+)@(\d+)$/.exec(ticket) ?? [];
  try {
    if (run !== undefined) return { run: decodeURIComponent(run), serial: Number(serial) };
  } catch {
    // The escapes are not valid UTF-8, so this is no ticket of ours.
  }
  throw new WfeError(
    "bad-ticket",
    words(`"${oneLine(ticket)}" is not a ticket.`, `「${oneLine(ticket)}」不是有效的票据。`),
    words(
      'Copy the "ticket" of the dispatch, such as run_fix-chain_20260131_090500@1',
      '请原样使用 dispatch 中的 "ticket"，形如 run_fix-chain_20260131_090500@1',
    ),
  );
}
