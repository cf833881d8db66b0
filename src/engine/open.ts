import { occasionOf } from "../core/status.ts";
import { wfeHome } from "../files/places.ts";
import { type Words, words } from "../messages/words.ts";
import { findRun } from "../store/find.ts";
import { RunStore } from "../store/store.ts";

/** Passes each warning on once: a missing persona is the same news at every step. */
export function eachOnce(warn: (message: Words) => void): (message: Words) => void {
  const given = new Set<string>();
  return (message) => {
    if (!given.has(message.en)) warn(message);
    given.add(message.en);
  };
}

export const openRun = (reference: string, warn: (message: Words) => void, home = wfeHome()): RunStore =>
  RunStore.open(findRun(reference, home), eachOnce(warn));

/** A run of `engine.py` names no directory, so it takes that of whoever goes on with it. */
export function giveDirectory(store: RunStore, cwd = process.cwd()): void {
  if (store.run.cwd !== undefined) return;
  store.change(
    (submit) => store.run.cwd === undefined && submit({ type: "configure", setting: { cwd, startedIn: cwd } }),
  );
  store.warn(
    words(
      `This run of engine.py names no directory; it now works in ${store.run.cwd}`,
      `这个 engine.py 的运行没有记录目录，从现在起在 ${store.run.cwd} 中工作`,
    ),
  );
}

/** Runs `work` on an open run, tells `notify` when its own changes end or pause the run or ask something, and closes it. */
export async function using<T>(store: RunStore, work: () => Promise<T> | T): Promise<T> {
  let standing = occasionOf(store.run);
  const sent: Promise<void>[] = [];
  store.listen((events, _at, own) => {
    const before = standing;
    standing = occasionOf(store.run);
    const asked = events.some((event) => event.type === "asked");
    const occasion = asked ? "approval" : standing === before ? undefined : standing;
    if (own && occasion) sent.push(import("./notify.ts").then(({ notify }) => notify(store, occasion)));
  });
  if (store.warning) store.warn(store.warning);
  try {
    return await work();
  } finally {
    await Promise.all(sent);
    store.close();
  }
}
