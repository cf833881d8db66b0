import { notifyEventOf } from "../core/status.ts";
import { wfeHome } from "../files/places.ts";
import { type Localized, withoutRepeats } from "../messages/words.ts";
import { findRun } from "../store/find.ts";
import { RunStore } from "../store/store.ts";

export const openRun = (reference: string, warn: (message: Localized) => void, home = wfeHome()): RunStore =>
  RunStore.open(findRun(reference, home), withoutRepeats(warn));

/** Runs `work` on an open run, tells `notify` when its own changes end or pause the run or ask something, and closes it. */
export async function using<T>(store: RunStore, work: () => Promise<T> | T): Promise<T> {
  let standing = notifyEventOf(store.run);
  const sent: Promise<void>[] = [];
  store.listen((events, _at, own) => {
    const before = standing;
    standing = notifyEventOf(store.run);
    const asked = events.some((event) => event.type === "asked");
    const occasion = asked ? "approval" : standing === before ? undefined : standing;
    if (own && occasion) sent.push(import("../drivers/common/notify.ts").then(({ notify }) => notify(store, occasion)));
  });
  if (store.warning) store.warn(store.warning);
  try {
    return await work();
  } finally {
    await Promise.all(sent);
    store.close();
  }
}
