// After compaction the model may know neither its run nor how to drive it.
import { shellWord } from "../../messages/text.ts";
import { words } from "../../messages/words.ts";
import { runReference } from "../../store/paths.ts";
import type { RunStore } from "../../store/store.ts";
import {
  dispatchesOf,
  fitting,
  languageOf,
  noteOf,
  sessionSummary,
  unlaunchedSteps,
  withHookedRun,
} from "./hooked-run.ts";

/** All that it takes to go on with these runs. It changes none of them. */
export function recap(paths: string[]): Promise<string[]> {
  const recapOne = (store: RunStore): string => {
    const [{ template }, name] = [store.run, shellWord(runReference(store.path))];
    const role = words(
      `You are driving the workflow ${template}. You only launch the agents that wfe dispatches, and do no step yourself. If no agent is at work and nothing is dispatched, run: wfe session resume ${name}`,
      `你正在驱动工作流 ${template}。你只负责启动 wfe 派发的智能体，不要自己执行任何步骤。若既没有智能体在工作，也没有派发，请执行：wfe session resume ${name}`,
    );
    // The notice of other runs shares the room.
    const dispatch = fitting(dispatchesOf(store, unlaunchedSteps(store)), paths.length + 1);
    return `${role[languageOf(store)]}\n${noteOf(sessionSummary(store, dispatch))}`;
  };
  return Promise.all(paths.map((path) => withHookedRun(path, recapOne)));
}
