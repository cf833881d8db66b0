// What the MCP tools do. The client launches the dispatched steps and passes their reports on itself.
import { resolve } from "node:path";
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { CallToolResult, ServerNotification, ServerRequest } from "@modelcontextprotocol/sdk/types.js";
import { runningNodes } from "../core/attempt-ownership-and-resume.ts";
import { progressOf } from "../core/run-status.ts";
import { nodeOfAttempt } from "../core/step-tree-queries.ts";
import type { AgentStepReport, JsonValue, Language } from "../core/workflow.ts";
import { wfeHome } from "../files/paths.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { chooseLanguage, joinWords, type Localized, words } from "../messages/localization.ts";
import { summaryWords } from "../messages/run-summary.ts";
import { idList, reasonWords } from "../messages/stop-reasons.ts";
import { undoWords } from "../messages/undo.ts";
import { explain } from "../messages/wfe-error.ts";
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
} from "../runs/agent-driven-runs.ts";
import { createRun } from "../runs/create.ts";
import { handOverRun } from "../runs/drive-or-hand-over.ts";
import { refreshRun } from "../runs/follow.ts";
import { currentUnfinishedRuns } from "../runs/list.ts";
import { languageOf, openRun, withOpenRun } from "../runs/open.ts";
import { summaryOfRun } from "../runs/run-changes.ts";
import { patchOfRun } from "../runs/run-patch.ts";
import { type UndoOptions, undoRun } from "../runs/undo.ts";
import { answerApproval, cancelRun } from "../runs/user-requests.ts";
import { languageSetting, loadSettings } from "../settings/load-settings.ts";
import { parseJson, schemaFault } from "../steps/check-output-data.ts";
import { ensureRunFolder } from "../store/create-run-folders.ts";
import { runReference } from "../store/paths.ts";
import type { RunStore } from "../store/store.ts";
import { describeTemplates } from "../template/catalogue.ts";
import { runView } from "../views/status-json.ts";
import { summaryJson } from "../views/summary-json.ts";
import { fitAnswer, fitText } from "./answer-size.ts";
import type { ApprovalAnswer, ApprovalFormManager } from "./approvals.ts";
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
const PROGRESS_MS = 1000;
const TOOLS_WITH_FILE_LISTS = ["diff", "summary", "undo"];

const LAUNCH = words(
  'Carry out each entry of "dispatch" as its "brief" says, each in a fresh agent if you have them, and give each report to the "report" tool.',
  '请按各自的 "brief" 执行 "dispatch" 中的每一项（能用独立的智能体最好），并把每份报告交给 "report" 工具。',
);

const MORE = words(' More steps are due: the "next" tool gives them.', '还有步骤待派发，可用 "next" 工具获取。');

/** One line on what a tool call is waiting for. */
function progressLine(store: RunStore): string {
  const { completed, total } = progressOf(store.run);
  const doing = reasonWords(store.run)?.[languageOf(store)] ?? idList(runningNodes(store.run));
  return oneLine(`${store.run.template} ${completed}/${total} ${doing}`);
}

/** The state that all tool calls of one client share. */
export interface McpConnectionState {
  dispatches: DispatchTracker;
  approvals: ApprovalFormManager;
}

type McpRequestContext = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** One call of a tool. It has a method for each tool, and collects the warnings for the answer. */
export class ToolCallHandler {
  readonly #warnings: Localized[] = [];
  readonly #warn = (message: Localized): void => void this.#warnings.push(message);
  readonly #connection: McpConnectionState;
  readonly #request: McpRequestContext;
  /** The run that the call has opened or created, if any yet. */
  #store: RunStore | undefined;

  constructor(connection: McpConnectionState, request: McpRequestContext) {
    this.#connection = connection;
    this.#request = request;
  }

  /** Answers with the result of `work`. An error becomes a result that the model can act on, and not a protocol error. */
  async answer(tool: string, work: () => Promise<object>): Promise<CallToolResult> {
    const progressTimer = this.#reportProgress();
    try {
      const [result, language, store] = [await work(), await this.#language(), this.#store];
      const warnings = [...new Set(this.#warnings.map((warning) => warning[language]))];
      const whole = { ...result, ...(warnings.length > 0 && { warnings }) };
      // Programs need `status` and `list` whole, and a client can drop those.
      const mayShorten = "dispatch" in whole || TOOLS_WITH_FILE_LISTS.includes(tool);
      const fitted = store && mayShorten ? fitAnswer(whole, tool, () => ensureRunFolder(store.path)) : whole;
      return { content: [{ type: "text", text: JSON.stringify(fitted) }], structuredContent: fitted };
    } catch (error) {
      this.#connection.dispatches.takeBack(this.#request.requestId);
      return { content: [{ type: "text", text: fitText(explain(error, await this.#language())) }], isError: true };
    } finally {
      clearInterval(progressTimer);
    }
  }

  async list(cwd = "."): Promise<object> {
    const home = wfeHome();
    const { language } = await loadSettings(home, this.#warn);
    const templates = await describeTemplates({ home, cwd: resolve(cwd), language });
    return {
      templates: templates.filter(({ hidden }) => !hidden),
      runs: await currentUnfinishedRuns(home, this.#warn),
    };
  }

  async start(template: string, given: Record<string, string | number | boolean> = {}, cwd = "."): Promise<object> {
    const warn = this.#warn;
    const settings = await loadSettings(wfeHome(), warn);
    const inputs = new Map(Object.entries(given).map(([name, value]) => [name, String(value)]));
    this.#store = await createRun({ template, inputs, settings, driver: "caller", cwd: resolve(cwd), warn });
    this.#warnOfOutsideSteps(this.#store);
    return withOpenRun(this.#store, (store) => this.#nextActions(store));
  }

  report(ticket: string, report: AgentStepReport): Promise<object> {
    const { run, serial } = readTicket(ticket);
    return this.#changeAndContinue(run, async (store) => {
      const step = nodeOfAttempt(store.run, serial)?.step;
      const data = await intendedData(report.data, step?.kind === "agent" ? step.outputSchema : undefined);
      await reportAttempt(store, serial, { ...report, data });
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

  summary(run: string): Promise<object> {
    return this.#withRun(run, async (store) => {
      const summary = await summaryOfRun(store.path, store.run);
      const lines = summary ? summaryWords(summary, runReference(store.path)) : [];
      return { ...summaryJson(summary), message: joinWords(lines, "\n")[languageOf(store)] };
    });
  }

  diff(run: string, step: string | undefined, stat = false): Promise<object> {
    return this.#withRun(run, async (store) => ({
      diff: (await patchOfRun(store, { step, format: stat ? "stat" : "text" })).toString(),
    }));
  }

  undo(run: string, options: UndoOptions): Promise<object> {
    return this.#withRun(run, async (store) => {
      const result = await undoRun(store, options);
      const lines = undoWords(store.run, runReference(store.path), options, result);
      return { ...result, message: joinWords(lines, "\n")[languageOf(store)] };
    });
  }

  async #language(): Promise<Language> {
    return chooseLanguage(this.#store?.run.language ?? (await languageSetting(wfeHome())));
  }

  /** Sends progress notifications, if the client asked for them. Their number counts seconds: MCP requires it to rise. */
  #reportProgress(): NodeJS.Timeout | undefined {
    const progressToken = this.#request._meta?.progressToken;
    if (progressToken === undefined) return undefined;
    let progress = 0;
    return setInterval(() => {
      const params = { progressToken, progress: ++progress, message: this.#store && progressLine(this.#store) };
      // A lost notification does not affect the answer.
      this.#request.sendNotification({ method: "notifications/progress", params }).catch(() => {});
    }, PROGRESS_MS);
  }

  #warnOfOutsideSteps({ run }: RunStore): void {
    const notice = outsideNotice(run);
    if (notice) this.#warn(notice);
  }

  #withRun(reference: string, work: (store: RunStore) => Promise<object>): Promise<object> {
    this.#store = openRun(reference, this.#warn);
    return withOpenRun(this.#store, async (store) => {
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
      const decision = await approvals.ask(store, asksAgain && answered.length === 0);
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
    const dispatch = dispatches.take(store, requestId);
    const unsent = dispatches.unsent(store);
    const fresh = new Set([...dispatch, ...unsent].map(({ id }) => id));
    const launch = LAUNCH[language] + (unsent.length > 0 ? MORE[language] : "");
    const idle = view.status === "running" ? sessionMessage(store, 0)[language] : view.message;
    return {
      ...view,
      dispatch,
      running: view.running.filter((id) => !fresh.has(id)),
      message: dispatch.length > 0 ? launch : idle,
    };
  }
}
