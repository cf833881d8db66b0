// What the MCP tools do. The client launches the dispatched steps and passes their reports on itself.
import { resolve } from "node:path";
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { CallToolResult, ServerNotification, ServerRequest } from "@modelcontextprotocol/sdk/types.js";
import { runningNodes } from "../core/attempt-ownership-and-resume.ts";
import { choiceNumbered, openQuestionAt } from "../core/questions.ts";
import { progressOf, statusOf } from "../core/run-status.ts";
import { nodeOfAttempt, serialOf } from "../core/step-tree-queries.ts";
import type { AgentStepReport, JsonValue, Language } from "../core/workflow.ts";
import { wfeHome } from "../files/paths.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { chooseLanguage, joinWords, type Localized, words } from "../messages/localization.ts";
import { noteFateWords } from "../messages/notes.ts";
import { summaryWords } from "../messages/run-summary.ts";
import { idList, reasonWords } from "../messages/stop-reasons.ts";
import { undoWords } from "../messages/undo.ts";
import { explain, WfeError } from "../messages/wfe-error.ts";
import { asReport } from "../providers/parse-agent-report.ts";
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
import { createRerun, temporalOptionsOf } from "../runs/rerun.ts";
import { summaryOfRun } from "../runs/run-changes.ts";
import { patchOfRun } from "../runs/run-patch.ts";
import { type UndoOptions, undoRun } from "../runs/undo.ts";
import { answerApproval, answerQuestion, cancelRun, pauseRun, tellRun } from "../runs/user-requests.ts";
import { languageSetting, loadSettings } from "../settings/load-settings.ts";
import { parseJson, schemaFault } from "../steps/check-output-data.ts";
import { ensureRunFolder } from "../store/create-run-folders.ts";
import { runReference } from "../store/paths.ts";
import type { RunStore } from "../store/store.ts";
import { describeTemplates } from "../template/catalogue.ts";
import { runView } from "../views/status-json.ts";
import { summaryJson } from "../views/summary-json.ts";
import { fitAnswer, fitText } from "./answer-size.ts";
import type { DispatchTracker } from "./dispatches.ts";
import type { FormManager } from "./form-manager.ts";
import type { FormAnswer } from "./question-form.ts";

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

function checkedQuestion(report: AgentStepReport): AgentStepReport {
  const question = asReport(report);
  if (question) return question;
  throw new WfeError(
    "empty-text",
    words("The question is empty, so nothing was recorded.", "问题是空的，未做任何记录。"),
    words('Put the question in "summary".', '请把问题写在 "summary" 里。'),
  );
}

type GivenInputs = Record<string, string | number | boolean>;

const inputsOf = (given: GivenInputs = {}): Map<string, string> =>
  new Map(Object.entries(given).map(([name, value]) => [name, String(value)]));

/** Clients commonly give a tool 60 seconds. */
const MAX_WAIT_MS = 45_000;
const PROGRESS_MS = 1000;
const TOOLS_THAT_SHORTEN = ["diff", "summary", "undo", "answer", "tell", "pause", "rerun"];

const LAUNCH = words(
  'Carry out each entry of "dispatch" as its "brief" says, each in a fresh agent if you have them, and give each report to the "report" tool.',
  '请按各自的 "brief" 执行 "dispatch" 中的每一项（能用独立的智能体最好），并把每份报告交给 "report" 工具。',
);

const MORE = words(' More steps are due: the "next" tool gives them.', '还有步骤待派发，可用 "next" 工具获取。');

const ASK = words(
  ' Meanwhile, put each entry of "questions" to the user, unless you already have, and give their own answer to the "answer" tool.',
  '同时，请把 "questions" 中的每个问题转述给用户（已问过的不必再问），并把用户本人的答复交给 "answer" 工具。',
);

const passOnWords = (ids: string): Localized =>
  words(
    `wfe cannot reach your agents, so pass the note on yourself to those at work on: ${ids}`,
    `wfe 无法联系你的智能体，请自行把留言转告正在执行以下步骤的智能体：${ids}`,
  );

/** `own` are the steps of the client's agents, and `running` all that are at work. */
function pausedWords(running: string, own: string): Localized {
  const lines = [
    words("The run is paused, and starts nothing more.", "运行已暂停，不再开始新的步骤。"),
    running && words(`Still at work, and left to finish: ${running}`, `仍在执行，将照常结束：${running}`),
    own && words(`Still report ${own}.`, `${own} 结束后仍需汇报。`),
    words('Call "resume" when the user asks for it.', '用户要求继续时，请调用 "resume"。'),
  ].flatMap((line) => line || []);
  return joinWords(lines, "\n");
}

/** One line on what a tool call is waiting for. */
function progressLine(store: RunStore): string {
  const { completed, total } = progressOf(store.run);
  const doing = reasonWords(store.run)?.[languageOf(store)] ?? idList(runningNodes(store.run));
  return oneLine(`${store.run.template} ${completed}/${total} ${doing}`);
}

/** The state that all tool calls of one client share. */
export interface McpConnectionState {
  dispatches: DispatchTracker;
  forms: FormManager;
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
      const mayShorten = "dispatch" in whole || TOOLS_THAT_SHORTEN.includes(tool);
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

  async start(template: string, given?: GivenInputs, cwd = "."): Promise<object> {
    const warn = this.#warn;
    const settings = await loadSettings(wfeHome(), warn);
    const inputs = inputsOf(given);
    this.#store = await createRun({ template, inputs, settings, driver: "caller", cwd: resolve(cwd), warn });
    this.#warnOfOutsideSteps(this.#store);
    return withOpenRun(this.#store, (store) => this.#nextActions(store));
  }

  async rerun(run: string, given?: GivenInputs): Promise<object> {
    const [warn, inputs] = [this.#warn, inputsOf(given)];
    const settings = await loadSettings(wfeHome(), warn);
    const { created, temporal } = await this.#withRun(run, async (earlier) => {
      const temporal = temporalOptionsOf(earlier.run);
      const driver = temporal ? "temporal" : "caller";
      return { temporal, created: await createRerun(earlier, { settings, warn, driver, inputs }) };
    });
    this.#store = created;
    return withOpenRun(created, async (store) => {
      if (!(await handOverRun(store, { temporal }))) this.#warnOfOutsideSteps(store);
      return this.#nextActions(store);
    });
  }

  report(ticket: string, report: AgentStepReport): Promise<object> {
    const { run, serial } = readTicket(ticket);
    return this.#changeAndContinue(run, async (store) => {
      if (report.outcome === "question") return reportAttempt(store, serial, checkedQuestion(report));
      const step = nodeOfAttempt(store.run, serial)?.step;
      const data = await intendedData(report.data, step?.kind === "agent" ? step.outputSchema : undefined);
      await reportAttempt(store, serial, { ...report, data });
    });
  }

  next(run: string): Promise<object> {
    return this.#withRun(run, (store) => this.#nextActions(store, true));
  }

  resume(run: string, given: { inputs?: GivenInputs; cwd?: string; from?: string; skip?: string[] }): Promise<object> {
    const inputs = given.inputs && Object.fromEntries(inputsOf(given.inputs));
    const resume = { ...given, inputs, cwd: given.cwd === undefined ? undefined : resolve(given.cwd) };
    return this.#changeAndContinue(run, async (store) => {
      if (await handOverRun(store, { resume })) return;
      // A pause leaves the client's agents at work. Otherwise a resume means that the client has lost them.
      const keep = store.run.paused ? this.#connection.dispatches.claimed(store).map(serialOf) : [];
      await resumeSession(store, { ...resume, keep });
      this.#warnOfOutsideSteps(store);
    });
  }

  approve(run: string, step: string, approved: boolean, comment?: string, serial?: number): Promise<object> {
    return this.#changeAndContinue(run, (store) => answerApproval(store, step, approved, comment, serial));
  }

  answerQuestion(run: string, step: string, text: string, serial?: number): Promise<object> {
    return this.#changeAndContinue(run, (store) => {
      // Messages number the choices, so the user may have answered with a number.
      const open = openQuestionAt(store.run, step);
      const choice = open && choiceNumbered(open.choices, text);
      return answerQuestion(store, step, choice ?? text, serial ?? open?.serial);
    });
  }

  /** Only a redo makes steps due, so a plain note is answered at once. */
  tell(run: string, text: string, from?: string): Promise<object> {
    return this.#withRun(run, async (store) => {
      await tellRun(store, text, from);
      const fate = noteFateWords(store.run, runReference(store.path), { from, resume: "wfe session resume" });
      const own = idList(this.#connection.dispatches.claimed(store));
      const told = joinWords([fate, ...(own ? [passOnWords(own)] : [])], "\n")[languageOf(store)];
      if (from === undefined) return { run_path: store.path, status: statusOf(store.run), message: told };
      const next = await this.#nextActions(store);
      return { ...next, message: "message" in next ? `${told}\n${next.message}` : told };
    });
  }

  pause(run: string): Promise<object> {
    return this.#withRun(run, async (store) => {
      await pauseRun(store);
      const paused = pausedWords(idList(runningNodes(store.run)), idList(this.#connection.dispatches.claimed(store)));
      return { run_path: store.path, status: statusOf(store.run), message: paused[languageOf(store)] };
    });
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

  #withRun<T>(reference: string, work: (store: RunStore) => Promise<T>): Promise<T> {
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

  /** Waits for the engine's commands and checks, puts questions and approvals to the user, and then returns what is due. */
  async #nextActions(store: RunStore, asksAgain = false): Promise<object> {
    const [{ dispatches, forms }, { signal }] = [this.#connection, this.#request];
    const deadline = performance.now() + Math.min(defaultWaitMs(), MAX_WAIT_MS);
    const answered: FormAnswer[] = [];
    for (;;) {
      if (dispatches.unsent(store).length === 0) await awaitEngineWork(store, deadline - performance.now());
      signal.throwIfAborted();
      const answer = await forms.ask(store, asksAgain && answered.length === 0);
      if (!answer) break;
      answered.push(answer);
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
    const asks = view.questions.length > 0 ? ASK[language] : "";
    const launch = LAUNCH[language] + (unsent.length > 0 ? MORE[language] : "") + asks;
    const idle = view.status === "running" ? sessionMessage(store, 0)[language] : view.message;
    return {
      ...view,
      dispatch,
      running: view.running.filter((id) => !fresh.has(id)),
      message: dispatch.length > 0 ? launch : idle,
    };
  }
}
