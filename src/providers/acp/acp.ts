// The provider for any agent that speaks the Agent Client Protocol (ACP) on stdin and stdout.
import { PassThrough } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { type AttemptResult, resultOfText } from "../../core/attempt-result.ts";
import type { CostAndTokenUsage } from "../../core/token-usage.ts";
import { words } from "../../messages/localization.ts";
import { systemCode, WfeError } from "../../messages/wfe-error.ts";
import { eventReader, fieldsOf, textOf } from "../agent-output.ts";
import { AgentProcess, earlierOf, promptOf, resultOfExit } from "../agent-process.ts";
import { crashed, excerpt, logExcerpt, TOO_LARGE, unavailable, withUsage } from "../call-result.ts";
import { keepingReport, NoteQueue } from "../live-notes.ts";
import { isBillingError, isOutageStatus } from "../outages.ts";
import { type AgentCallParameters, type AgentProvider, howToGet } from "../provider-interface.ts";
import { ANY_EFFECT } from "../tool-effects.ts";
import { costOfCall } from "./call-cost.ts";
import { profileOf } from "./known-agents.ts";
import { openSession } from "./open-session.ts";
import { AcpTurnTracker } from "./turn-event-handler.ts";

const AUTHENTICATION_REQUIRED = -32000;

/** The values of `errorKind`, which Claude's adapter adds to an error, that mean an outage. */
const UNAVAILABLE_KINDS =
  /^(?:authentication_failed|oauth_org_not_allowed|billing_error|rate_limit|overloaded|server_error)$/;

/** Outages that have no HTTP status, or 400: a failed connection, or a wrong key for Google's API. */
const UNAVAILABLE_TEXT = /fetch failed|^Connection error|^Request timed out|API key (?:not valid|expired)/i;

/** Gemini gives the HTTP status as the code, but 500 for any error that has none. Qwen starts its details with it. */
function httpStatus(code: number, text: string): number {
  if (code > 0 && code !== 500) return code;
  const [, leading, inBody] = /^(\d{3}) |"code":\s*(\d{3})\b/.exec(text) ?? [];
  return Number(leading ?? inBody ?? 0);
}

/** The agent program writes these errors, never the model, so their text can be trusted. */
function isUnavailable({ code, message, data }: acp.RequestError): boolean {
  const { errorKind, errorName, details } = fieldsOf(data);
  const text = textOf(details) || message;
  const status = httpStatus(code, text);
  return (
    code === AUTHENTICATION_REQUIRED ||
    isOutageStatus(status) ||
    UNAVAILABLE_KINDS.test(textOf(errorKind)) ||
    UNAVAILABLE_TEXT.test(text) ||
    isBillingError(text) ||
    // opencode drops the HTTP status. If the request was at fault after all, pausing the run still loses nothing.
    errorName === "APIError"
  );
}

function resultOfAcpError(
  name: string,
  call: AgentCallParameters,
  failure: acp.RequestError,
  resetAt?: number,
): AttemptResult {
  const detail = `${failure.message} ${textOf(fieldsOf(failure.data).details)}`.replace(/^Internal error:? (?=\S)/, "");
  const status = httpStatus(failure.code, "");
  const error = `${name}: ${excerpt(call, status && !detail.includes(`${status}`) ? `${status} ${detail}` : detail, 600)}`;
  return isUnavailable(failure) ? unavailable(error, resetAt) : resultOfText("crashed", error);
}

const { agent: toAgent, client: toClient } = acp.methods;

/** Qwen and opencode end their turn when a tool call is denied, and wait for the user. This prompt makes them go on. */
const AFTER_REFUSAL = words(
  "This step does not permit that tool call, and nobody is here to approve it. Do not try to get round that. Go on without it, and end with your report; if the task cannot be done without it, report that it failed.",
  "本步骤不允许刚才的工具调用，也没有人可以批准它。不要设法绕过。请在不使用它的前提下继续，并以报告结尾；如果没有它就无法完成任务，请报告失败。",
);
const MAX_PROMPTS = 10;

/** Connects the ACP SDK to a process's pipes through `eventReader`, which limits the length of a line. */
function openTransport(call: AgentCallParameters, onOversized: () => void) {
  const stdin = new PassThrough();
  let incoming: ReadableStreamDefaultController<acp.AnyMessage> | undefined;
  const stream: acp.Stream = {
    readable: new ReadableStream({
      start: (controller) => {
        incoming = controller;
      },
      cancel: () => {
        incoming = undefined;
      },
    }),
    writable: new WritableStream({
      write: (message) => {
        if (stdin.writable) stdin.write(`${JSON.stringify(message)}\n`);
      },
    }),
  };
  const lines = eventReader({
    event: (message) => (message.jsonrpc === "2.0" ? incoming?.enqueue(message as acp.AnyMessage) : undefined),
    nonJsonLine: (line) => logExcerpt(call, line),
    oversizedLine: onOversized,
  });
  const close = (): void => {
    lines.end();
    incoming?.close();
  };
  return { stdin, stream, onStdout: lines.write, close };
}

async function converse(name: string, argv: string[], call: AgentCallParameters): Promise<AttemptResult> {
  const profile = profileOf(argv);
  const child = new AgentProcess(call);
  const turn = new AcpTurnTracker(call);
  const notes = new NoteQueue(call);
  let oversizedLine = false;
  const transport = openTransport(call, () => {
    oversizedLine = true;
    if (call.access !== "read") call.logToolUse(ANY_EFFECT);
  });
  let interrupt = (): void => child.terminate();
  let charged: CostAndTokenUsage = {};
  let isPriceKnown = true;
  let fault: unknown;
  let hasExited = false;

  const runSession = async (agent: acp.ClientContext): Promise<AttemptResult> => {
    const session = await openSession(agent, call);
    const { sessionId } = session;
    charged = earlierOf(session.call) ?? {};
    isPriceKnown = session.isPriceKnown;
    turn.isClaudeCode = session.isClaudeCode;
    // The protocol does not oblige an agent to report its tool calls. Only the agents that wfe knows are trusted to.
    call.logToolUse(profile.program || session.isClaudeCode ? {} : ANY_EFFECT);
    interrupt = () => void agent.notify(toAgent.session.cancel, { sessionId }).catch(() => child.terminate());
    const sendPrompt = async (text: string): Promise<acp.StopReason> => {
      turn.prompted();
      const prompt = [{ type: "text" as const, text }];
      const response = await agent.request<acp.PromptResponse>(toAgent.session.prompt, { sessionId, prompt });
      turn.answered(response);
      return response.stopReason;
    };
    const runTurn = async (text: string): Promise<AttemptResult> => {
      let stopReason = await sendPrompt(text);
      for (let prompts = 1; prompts < MAX_PROMPTS && stopReason === "end_turn" && turn.stoppedAtRefusal(); prompts++)
        stopReason = await sendPrompt([AFTER_REFUSAL[call.language], turn.writesRefusal() ?? []].flat().join("\n"));
      const result = turn.attemptResult();
      if (stopReason !== "end_turn")
        return crashed(call, words(`${name} stopped early: ${stopReason}`, `${name} 提前停止：${stopReason}`));
      return oversizedLine && result.end === "crashed" ? crashed(call, TOO_LARGE) : result;
    };
    return notes.deliverAfter(await runTurn(promptOf(session.call)), runTurn);
  };
  const sessionResult = acp
    .client({ name: "wfe" })
    .onRequest(toClient.session.requestPermission, ({ params }) => turn.decide(params))
    .onNotification(toClient.session.update, ({ params }) => turn.update(params.update))
    .connectWith(transport.stream, runSession)
    .catch((error) => {
      if (error instanceof acp.RequestError) return resultOfAcpError(name, call, error, turn.resetAt);
      // An error in `wfe` itself, such as a full disk during `call.note`, must not count as a crash of the agent.
      if (error instanceof WfeError || systemCode(error)) fault = error;
      // Once the process has exited, this error only says that the connection closed. The exit status says why.
      if (hasExited) return undefined;
      const detail = excerpt(call, String(error));
      return crashed(call, words(`${name} broke the protocol: ${detail}`, `${name} 违反了协议：${detail}`));
    })
    .finally(() => {
      transport.stdin.end();
      child.answered();
    });

  const exit = await child
    .run({
      argv: [...argv, ...(profile.args?.(call) ?? [])],
      env: profile.env?.(call),
      ifMissing: profile.program && howToGet(profile.program),
      stdin: transport.stdin,
      onStdout: transport.onStdout,
      interrupt: () => interrupt(),
    })
    .finally(() => {
      hasExited = true;
      transport.close();
    });
  const result = await sessionResult;
  if (fault !== undefined) throw fault;
  const costUsd = turn.totalUsd && costOfCall(turn.totalUsd, charged, turn.isClaudeCode ? turn.tokens() : undefined);
  const end = result && !call.signal.aborted ? result : resultOfExit(call, exit);
  return withUsage(keepingReport(call, end, notes.report), isPriceKnown ? costUsd : undefined, turn.tokens());
}

export function acpProvider(name: string, argv: string[]): AgentProvider {
  const profile = profileOf(argv);
  const { program, isForeignModel, withoutAsking } = profile;
  const usage = words(`Provider "${name}" (ACP) ${profile.usage.en}`, `提供方「${name}」（ACP）${profile.usage.zh}`);
  const access = words(
    `Provider "${name}" (ACP) is held to a step's access only where it asks first. ${withoutAsking.en}`,
    `提供方「${name}」（ACP）只在主动请求许可时才受步骤权限约束。${withoutAsking.zh}`,
  );
  return {
    // `wfe doctor` looks for `program` on PATH, so leave it out if the agent is started by its path or through npx.
    ...(program?.name === argv[0] && { program }),
    isForeignModel,
    caveats: (accesses) => (accesses.has("read") || accesses.has("edit") ? [access, usage] : [usage]),
    effortCaveat: () =>
      words(
        `Provider "${name}" (ACP) ignores "effort": the agent's own setting applies.`,
        `提供方「${name}」（ACP）会忽略「effort」，以该智能体自己的设置为准。`,
      ),
    call: (call) => converse(name, argv, call),
  };
}
