// What `run` and `resume` do with a run: drive it, show its course, and say how it ended.
import { statusOf } from "../core/status.ts";
import type { Resumption } from "../engine/control.ts";
import { runDetached, runUnattended } from "../engine/unattended.ts";
import { statusView } from "../engine/views.ts";
import { costWords } from "../messages/cost.ts";
import { EXIT } from "../messages/error.ts";
import { eventWords } from "../messages/events.ts";
import { reasonWords, wayOn } from "../messages/reasons.ts";
import { shellWord } from "../messages/text.ts";
import { localTime } from "../messages/time.ts";
import { type Words, words } from "../messages/words.ts";
import { runReference } from "../store/paths.ts";
import type { RunStore } from "../store/store.ts";
import type { Settings } from "../template/settings.ts";
import { catchUpLater, isAtRest } from "../terminal/follow.ts";
import type { Call } from "./command.ts";
import { untilInterrupted } from "./signals.ts";

const EXIT_OF = { completed: EXIT.done, failed: EXIT.failed, paused: EXIT.paused, running: EXIT.paused };

function closingLines({ path, run }: RunStore, interrupted: boolean): (Words | undefined)[] {
  const [reference, cost] = [runReference(path), costWords(run)];
  const branch =
    run.worktree && words(`The work is on the branch ${run.worktree.branch}`, `成果在分支 ${run.worktree.branch} 上`);
  if (statusOf(run) === "completed")
    return [words(`${run.id} completed (${cost.en})`, `${run.id} 已完成（${cost.zh}）`), branch];
  if (!interrupted) return [reasonWords(run), wayOn(run, reference)];
  return [
    words(
      `Interrupted. Go on with: wfe resume ${shellWord(reference)}`,
      `已中断。继续：wfe resume ${shellWord(reference)}`,
    ),
  ];
}

export async function driveAndShow(
  store: RunStore,
  { flags, out }: Call,
  settings: Settings,
  resume?: Resumption,
): Promise<number> {
  const wait = flags.has("wait");
  const printJson = (): void => out.json({ run_path: store.path, ...statusView(store, out.language) });
  if (flags.has("detach")) {
    await runDetached(store, { resume, wait });
    const name = shellWord(runReference(store.path));
    if (flags.has("json")) printJson();
    else out.print(store.path);
    out.tell(
      words(
        `Running in the background. Follow it with: wfe logs ${name} -f`,
        `已转入后台。查看进展：wfe logs ${name} -f`,
      ),
    );
    return EXIT.done;
  }
  store.listen((events, at) => {
    for (const event of events) {
      const line = eventWords(store.run, event, at);
      if (line) out.tell(`${localTime(at).slice(11, 19)} ${out.text(line)}`);
    }
  });
  const interrupted = await untilInterrupted((signal) => runUnattended(store, { settings, resume, signal, wait }));
  const status = statusOf(store.run);
  for (const line of closingLines(store, interrupted)) if (line) out.tell(line);
  if (flags.has("json")) printJson();
  return interrupted && status !== "completed" ? EXIT.interrupted : EXIT_OF[status];
}

/** Shows a run that something else drives until it ends or pauses. Gives the exit status. */
export async function watchRun(store: RunStore, { flags, out }: Call): Promise<number> {
  store.listen((events, at) => {
    for (const event of events) {
      const line = eventWords(store.run, event, at);
      if (line) out.tell(`${localTime(at).slice(11, 19)} ${out.text(line)}`);
    }
  });
  const interrupted = await untilInterrupted(async (signal) => {
    while (!signal.aborted && !isAtRest(store.run)) await catchUpLater(store);
  });
  for (const line of closingLines(store, false)) if (line) out.tell(line);
  if (flags.has("json")) out.json({ run_path: store.path, ...statusView(store, out.language) });
  return interrupted ? EXIT.interrupted : EXIT_OF[statusOf(store.run)];
}
