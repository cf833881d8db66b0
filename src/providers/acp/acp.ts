// Any agent that speaks the Agent Client Protocol on its standard streams.
import { PassThrough } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { systemCode, WfeError } from "../../messages/error.ts";
import { words } from "../../messages/words.ts";
import { AgentProcess, endOfExit } from "../agent-process.ts";
import { crashed, excerpt, logLine, TOO_LARGE, withCost } from "../ends.ts";
import { eventReader, fieldsOf, textOf } from "../events.ts";
import type { AgentCall, AgentEnd, Provider } from "../provider.ts";
import { promptOf } from "../resume.ts";
import { openSession } from "./session.ts";
import { AcpTurn } from "./turn.ts";

const { agent: toAgent, client: toClient } = acp.methods;

/** The protocol's "authentication required", and the HTTP statuses that some agents give as codes. */
const UNAVAILABLE_CODES = new Set([-32000, 401, 429, 503]);
const UNAVAILABLE_KINDS =
  /^(?:authentication_failed|oauth_org_not_allowed|billing_error|rate_limit|overloaded|server_error)$/;

/** For Claude's adapters, which would inline an `@path` of the brief and leave tasks running. Others ignore them. */
const ADAPTER_ENV = { CLAUDE_CODE_DISABLE_ATTACHMENTS: "1", CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" };

interface Wire {
  stdin: PassThrough;
  stream: acp.Stream;
  /** Takes what the process prints. */
  receive(text: string): void;
  close(): void;
}

/** The SDK's stream of messages over a process's pipes, through our reader, which bounds a line and logs stray ones. */
function wire(call: AgentCall, onOversized: () => void): Wire {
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
  const stray = (line: string): void => logLine(call, excerpt(call, line));
  const lines = eventReader({
    event: (message) => (message.jsonrpc === "2.0" ? incoming?.enqueue(message as acp.AnyMessage) : undefined),
    stray,
    oversized: onOversized,
  });
  const close = (): void => {
    lines.end();
    incoming?.close();
  };
  return { stdin, stream, receive: lines.write, close };
}

function endOfRefusal(name: string, call: AgentCall, refusal: acp.RequestError, resetAt: number | undefined): AgentEnd {
  const { errorKind, details } = fieldsOf(refusal.data);
  const error = `${name}: ${excerpt(call, `${refusal.message} ${textOf(details)}`, 600)}`;
  if (!UNAVAILABLE_CODES.has(refusal.code) && !UNAVAILABLE_KINDS.test(textOf(errorKind)))
    return { end: "crashed", error };
  return { end: "unavailable", error, ...(resetAt && { resetAt }) };
}

async function converse(name: string, argv: string[], call: AgentCall): Promise<AgentEnd> {
  const child = new AgentProcess(call);
  const turn = new AcpTurn(call);
  let oversized = false;
  const pipes = wire(call, () => {
    oversized = true;
  });
  let interrupt = (): void => child.dismiss();
  let chargedUsd = 0;
  let fault: unknown;
  let gone = false;

  const talk = async (agent: acp.ClientContext): Promise<AgentEnd> => {
    const { sessionId, call: opened } = await openSession(agent, call);
    chargedUsd = opened.resume?.costUsd ?? 0;
    interrupt = () => void agent.notify(toAgent.session.cancel, { sessionId }).catch(() => child.dismiss());
    turn.prompted = true;
    const prompt = [{ type: "text" as const, text: promptOf(opened) }];
    const { stopReason } = await agent.request<acp.PromptResponse>(toAgent.session.prompt, { sessionId, prompt });
    const end = turn.end();
    if (stopReason !== "end_turn")
      return crashed(call, words(`${name} stopped early: ${stopReason}`, `${name} 提前停止：${stopReason}`));
    return oversized && end.end === "crashed" ? crashed(call, TOO_LARGE) : end;
  };
  const talking = acp
    .client({ name: "wfe" })
    .onRequest(toClient.session.requestPermission, ({ params }) => turn.decide(params))
    .onNotification(toClient.session.update, ({ params }) => turn.update(params.update))
    .connectWith(pipes.stream, talk)
    .catch((error) => {
      if (error instanceof acp.RequestError) return endOfRefusal(name, call, error, turn.resetAt);
      // A fault of ours, such as a full disk under `note`, is not the agent's crash.
      if (error instanceof WfeError || systemCode(error)) fault = error;
      // With the process gone, this only says that the connection closed, and its exit says why.
      if (gone) return undefined;
      const said = excerpt(call, String(error));
      return crashed(call, words(`${name} broke the protocol: ${said}`, `${name} 违反了协议：${said}`));
    })
    .finally(() => {
      pipes.stdin.end();
      child.answered();
    });

  const exit = await child
    .run({ argv, env: ADAPTER_ENV, stdin: pipes.stdin, onStdout: pipes.receive, interrupt: () => interrupt() })
    .finally(() => {
      gone = true;
      pipes.close();
    });
  const end = await talking;
  if (fault !== undefined) throw fault;
  // A total below what was charged belongs to an agent that counts each process anew.
  const costUsd = turn.totalUsd && turn.totalUsd > chargedUsd ? turn.totalUsd - chargedUsd : turn.totalUsd;
  return withCost(end && !call.signal.aborted ? end : endOfExit(call, exit), costUsd);
}

export function acpProvider(name: string, argv: string[]): Provider {
  const cost = words(
    `Provider "${name}" (ACP) may report no cost; such steps do not count towards a cost limit.`,
    `提供方「${name}」（ACP）可能不报告费用；这样的步骤不计入费用上限。`,
  );
  const access = words(
    `Provider "${name}" (ACP) is held to a step's access only where it asks first; what its own settings allow, it may do.`,
    `提供方「${name}」（ACP）只在主动请求许可时才受步骤权限约束；它自身设置已允许的操作无法拦截。`,
  );
  return {
    caveats: (accesses) => (accesses.has("read") || accesses.has("edit") ? [access, cost] : [cost]),
    call: (call) => converse(name, argv, call),
  };
}
