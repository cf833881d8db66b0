// What the MCP tools do. The client drives a run as Claude Code does without hooks.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Owner } from "../core/machine.ts";
import type { Language, Report } from "../core/workflow.ts";
import { patienceMs } from "../engine/background.ts";
import { resumeRun } from "../engine/control.ts";
import { createRun } from "../engine/create.ts";
import { openRun, using } from "../engine/open.ts";
import { engineOwner } from "../engine/owner.ts";
import { recordReport, sessionNext } from "../engine/session.ts";
import { readTicket } from "../engine/ticket.ts";
import { runView } from "../engine/views.ts";
import { wfeHome } from "../files/places.ts";
import { demandedLanguage, type Words, words } from "../messages/words.ts";
import type { RunStore } from "../store/store.ts";
import { describeTemplates } from "../template/catalogue.ts";
import { loadSettings } from "../template/settings.ts";
import { controlOf } from "../temporal/authority.ts";
import { currentUnfinishedRuns } from "../temporal/unfinished.ts";

/** Clients commonly give a tool 60 seconds. */
const LONGEST_WAIT_MS = 45_000;

const LAUNCH = words(
  'Carry out each entry of "dispatch" as its "brief" says, each in a fresh agent if you have them, and give each report to the "report" tool.',
  '请按各自的 "brief" 执行 "dispatch" 中的每一项（能用独立的智能体最好），并把每份报告交给 "report" 工具。',
);

/** One request of the client's. */
export class Calls {
  readonly warnings: Words[] = [];
  /** That of the run at hand, once there is one. */
  language: Language | undefined;
  readonly #warn = (message: Words): void => void this.warnings.push(message);

  async list(cwd = "."): Promise<object> {
    const home = wfeHome();
    const { language } = await loadSettings(home, this.#warn);
    const templates = await describeTemplates({ home, cwd: resolve(cwd), language });
    return {
      templates: templates.filter((template) => !template.hidden),
      runs: await currentUnfinishedRuns(home, this.#warn),
    };
  }

  async start(template: string, inputs: Record<string, string | number | boolean> = {}, cwd = "."): Promise<object> {
    const settings = await loadSettings(wfeHome(), this.#warn);
    const given = new Map(Object.entries(inputs).map(([name, value]) => [name, String(value)]));
    const store = await createRun({ template, inputs: given, settings, cwd: resolve(cwd), warn: this.#warn });
    return using(store, () => this.#goOn(store));
  }

  report(ticket: string, report: Report): Promise<object> {
    const { run, serial } = readTicket(ticket);
    return this.#afterChange(run, (store) => recordReport(store, serial, report));
  }

  next(run: string): Promise<object> {
    return this.#afterChange(run, () => {});
  }

  resume(run: string): Promise<object> {
    return this.#afterChange(run, (store) =>
      store.run.authority ? controlOf(store).resumeDetached({}) : resumeRun(store),
    );
  }

  approve(run: string, step: string, approved: boolean, comment: string | undefined): Promise<object> {
    return this.#afterChange(run, (store) => controlOf(store).answer(step, approved, comment));
  }

  status(run: string): Promise<object> {
    return this.#withRun(run, async (store) => this.#status(store));
  }

  #languageOf({ run }: RunStore): Language {
    this.language = demandedLanguage() ?? run.language;
    return this.language;
  }

  #status(store: RunStore): object {
    return runView(store, this.#languageOf(store));
  }

  #withRun(reference: string, work: (store: RunStore) => Promise<object>): Promise<object> {
    const store = openRun(reference, this.#warn);
    this.#languageOf(store);
    return using(store, async () => {
      await controlOf(store).refresh();
      return work(store);
    });
  }

  /** A run that a server drives has nothing to dispatch, so the answer is its status. */
  #afterChange(reference: string, change: (store: RunStore) => Promise<void> | void): Promise<object> {
    return this.#withRun(reference, async (store) => {
      await change(store);
      return store.run.authority ? this.#status(store) : this.#goOn(store);
    });
  }

  async #goOn(store: RunStore): Promise<object> {
    const language = this.#languageOf(store);
    // The server lives as long as its client, so its death tells that the client's steps were interrupted.
    const owner: Owner = { ...engineOwner(), kind: "session" };
    const view = await sessionNext(store, { language, owner, patienceMs: Math.min(patienceMs(), LONGEST_WAIT_MS) });
    return {
      ...view,
      dispatch: view.dispatch.map((entry) => ({ ...entry, brief: readFileSync(entry.brief_path, "utf8") })),
      message: view.dispatch.length > 0 ? LAUNCH[language] : view.message,
    };
  }
}
