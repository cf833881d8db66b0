// The handlers of the MCP tools. The client launches the dispatched steps and passes their reports on itself.
import { resolve } from "node:path";
import type { RequestId } from "@modelcontextprotocol/sdk/types.js";
import { nodeOfAttempt } from "../core/nodes.ts";
import { runningNodes } from "../core/resume.ts";
import { progressOf } from "../core/status.ts";
import type { JsonValue, Language, Report } from "../core/workflow.ts";
import { wfeHome } from "../files/paths.ts";
import { idList, reasonWords } from "../messages/stop-reasons.ts";
import { oneLine } from "../messages/text.ts";
import { demandedLanguage, type Localized, words } from "../messages/words.ts";
import { answerApproval, cancelRun } from "../runs/control.ts";
import { createRun } from "../runs/create.ts";
import { handOverRun } from "../runs/drive.ts";
import { refreshRun } from "../runs/follow.ts";
import { currentUnfinishedRuns } from "../runs/list.ts";
import { openRun, withOpenRun } from "../runs/open.ts";
import {
  awaitEngineWork,
  canDispatch,
  defaultWaitMs,
  dispatchSteps,
  outsideNotice,
  readTicket,
  reportAttempt,
  resumeSession,
  sessionMessage,
} from "../runs/session.ts";
import { loadSettings } from "../settings/settings.ts";
import { parseJson, schemaFault } from "../steps/data.ts";
import { ensureRunFolder } from "../store/folder.ts";
import type { RunStore } from "../store/store.ts";
import { describeTemplates } from "../template/catalogue.ts";
import { runView } from "../views/status.ts";
import type { ApprovalAnswer, ApprovalForms } from "./approvals.ts";
import type { DispatchTracker } from "./dispatches.ts";

/** Models often send a report's `data` as JSON text. This parses it, unless the step's `output_schema` asks for a string. */
async function intendedData(data?: JsonValue, schema?: JsonValue): Promise<JsonValue | undefined> {
  const parsed = typeof data === "string" ? parseJson(data) : undefined;
  if (parsed === undefined) return data;
  const fits = async (value: JsonValue | undefined): Promise<boolean> =>
    schema === undefined || (await schemaFault(schema, value, "en")) === undefined;
  const isStructure = typeof parsed === "object" && parsed !== null;
  if (!(await fits(data))) return isStructure || (await fits(parsed)) ? parsed : data;
  // A schema with `properties` and no `type` accepts a string without asking for one. Such a schema accepts any scalar.
  const isUntyped = (await Promise.all([null, false, 0].map(fits))).every(Boolean);
  return isStructure && isUntyped ? parsed : data;
}

/** Clients commonly give a tool 60 seconds. */
const MAX_WAIT_MS = 45_000;

const LAUNCH = words(
  'Carry out each entry of "dispatch" as its "brief" says, each in a fresh agent if you have them, and give each report to the "report" tool.',
  '请按各自的 "brief" 执行 "dispatch" 中的每一项（能用独立的智能体最好），并把每份报告交给 "report" 工具。',
);

const MORE = words(' More steps are due: the "next" tool gives them.', '还有步骤待派发，可用 "next" 工具获取。');

const languageOf = ({ run }: RunStore): Language => demandedLanguage() ?? run.language;

/** The state that all tool calls of one client share. */
export interface McpConnection {
  dispatches: DispatchTracker;
  approvals: ApprovalForms;
}

interface ClientRequest {
  requestId: RequestId;
  /** Aborted once the client has cancelled the request. */
  signal: AbortSignal;
}

/** Handles one tool call, and collects its warnings. */
export class ToolHandlers {
  readonly warnings: Localized[] = [];
  readonly #warn = (message: Localized): void => void this.warnings.push(message);
  readonly #connection: McpConnection;
  readonly #request: ClientRequest;
  /** The run that the call has opened or created, if any yet. */
  #store: RunStore | undefined;

  constructor(connection: McpConnection, request: ClientRequest) {
    this.#connection = connection;
    this.#request = request;
  }

  get language(): Language | undefined {
    return this.#store && languageOf(this.#store);
  }

  /** The folder in which the full text of a shortened answer is saved. */
  folder(): string {
    if (!this.#store) throw new Error("only an answer about a run is shortened");
    return ensureRunFolder(this.#store.path);
  }

  /** One line for a progress notification, on what the call is waiting for. */
  progress(): string | undefined {
    if (!this.#store) return undefined;
    const { run } = this.#store;
    const { completed, total } = progressOf(run);
    const doing = reasonWords(run)?.[languageOf(this.#store)] ?? idList(runningNodes(run));
    return oneLine(`${run.template} ${completed}/${total} ${doing}`);
  }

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
    const store = await createRun({
      template,
      inputs: given,
      settings,
      driver: "caller",
      cwd: resolve(cwd),
      warn: this.#warn,
    });
    this.#store = store;
    this.#warnOfOutsideSteps(store);
    return withOpenRun(store, () => this.#nextActions(store));
  }

  report(ticket: string, report: Report): Promise<object> {
    const { run, serial } = readTicket(ticket);
    return this.#changeAndContinue(run, async (store) => {
      const step = nodeOfAttempt(store.run, serial)?.step;
      const data = await intendedData(report.data, step?.kind === "agent" ? step.outputSchema : undefined);
      reportAttempt(store, serial, { ...report, data });
    });
  }

  next(run: string): Promise<object> {
    return this.#withRun(run, (store) => this.#nextActions(store, true));
  }

  resume(run: string): Promise<object> {
    return this.#changeAndContinue(run, async (store) => {
      if (await handOverRun(store, { resume: {} })) return;
      await resumeSession(store);
      this.#warnOfOutsideSteps(store);
    });
  }

  approve(run: string, step: string, approved: boolean, comment: string | undefined): Promise<object> {
    return this.#changeAndContinue(run, (store) => answerApproval(store, step, approved, comment));
  }

  cancel(run: string): Promise<object> {
    return this.#withRun(run, async (store) => {
      await cancelRun(store);
      return runView(store, languageOf(store));
    });
  }

  status(run: string): Promise<object> {
    return this.#withRun(run, async (store) => runView(store, languageOf(store)));
  }

  #warnOfOutsideSteps({ run }: RunStore): void {
    const notice = outsideNotice(run);
    if (notice) this.#warn(notice);
  }

  #withRun(reference: string, work: (store: RunStore) => Promise<object>): Promise<object> {
    const store = openRun(reference, this.#warn);
    this.#store = store;
    return withOpenRun(store, async () => {
      await refreshRun(store);
      return work(store);
    });
  }

  #changeAndContinue(reference: string, change: (store: RunStore) => Promise<void>): Promise<object> {
    return this.#withRun(reference, async (store) => {
      await change(store);
      return this.#nextActions(store);
    });
  }

  /** Waits for the engine's commands and checks, asks the user for approvals, and then returns what is due. */
  async #nextActions(store: RunStore, asksAgain = false): Promise<object> {
    const [{ dispatches, approvals }, { signal }] = [this.#connection, this.#request];
    const deadline = performance.now() + Math.min(defaultWaitMs(), MAX_WAIT_MS);
    const answered: ApprovalAnswer[] = [];
    for (;;) {
      if (dispatches.unsent(store).length === 0) await awaitEngineWork(store, deadline - performance.now());
      signal.throwIfAborted();
      const decision = await approvals.ask(store, languageOf(store), asksAgain && answered.length === 0);
      if (!decision) break;
      answered.push(decision);
    }
    const view = canDispatch(store.run) ? await this.#dispatch(store) : runView(store, languageOf(store));
    return { ...view, ...(answered.length > 0 && { answered }) };
  }

  async #dispatch(store: RunStore): Promise<object> {
    const [{ dispatches }, { requestId, signal }, language] = [this.#connection, this.#request, languageOf(store)];
    signal.throwIfAborted();
    const view = await dispatchSteps(store, { language, owner: dispatches.owner, maxWaitMs: 0 });
    signal.throwIfAborted();
    const dispatch = dispatches.take(store, requestId, language);
    const unsent = dispatches.unsent(store);
    const fresh = new Set([...dispatch, ...unsent].map(({ id }) => id));
    const launch = LAUNCH[language] + (unsent.length > 0 ? MORE[language] : "");
    return {
      ...view,
      dispatch,
      running: view.running.filter((id) => !fresh.has(id)),
      message: dispatch.length > 0 ? launch : sessionMessage(store, 0)[language],
    };
  }
}
