// Any agent that speaks the Agent Client Protocol on its standard streams.

import { PassThrough } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import type { AttemptResult } from "../../core/attempt-result.ts";
import { systemCode, WfeError } from "../../messages/error.ts";
import { words } from "../../messages/words.ts";
import { AgentProcess, endOfExit } from "../agent-process.ts";
import { crashed, excerpt, logLine, TOO_LARGE, withCost } from "../ends.ts";
import { eventReader } from "../events.ts";
import { howToGet } from "../program.ts";
import type { AgentCall, AgentProvider } from "../provider.ts";
import { promptOf } from "../resume.ts";
import { endOfError } from "./failure.ts";
import { type AgentProfile, profileOf } from "./known-agents.ts";
import { openSession } from "./session.ts";
import { AcpTurn } from "./turn.ts";

const { agent: toAgent, client: toClient } = acp.methods;

/** Qwen and opencode end their turn at a refusal, to hear what the user wants instead. */
const AFTER_REFUSAL = words(
  "This step does not permit that tool call, and nobody is here to approve it. Do not try to get round that. Go on without it, and end with your report; if the task cannot be done without it, report that it failed.",
  "本步骤不允许刚才的工具调用，也没有人可以批准它。不要设法绕过。请在不使用它的前提下继续，并以报告结尾；如果没有它就无法完成任务，请报告失败。",
);
const MAX_PROMPTS = 10;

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

async function converse(name: string, argv: string[], profile: AgentProfile, call: AgentCall): Promise<AttemptResult> {
  const child = new AgentProcess(call);
  const turn = new AcpTurn(call);
  let oversized = false;
  const pipes = wire(call, () => {
    oversized = true;
  });
  let interrupt = (): void => child.dismiss();
  let chargedUsd = 0;
  let isPriced = true;
  let fault: unknown;
  let gone = false;

  const talk = async (agent: acp.ClientContext): Promise<AttemptResult> => {
    const session = await openSession(agent, call);
    const { sessionId } = session;
    chargedUsd = session.call.resume?.costUsd ?? 0;
    isPriced = session.isPriced;
    interrupt = () => void agent.notify(toAgent.session.cancel, { sessionId }).catch(() => child.dismiss());
    const say = async (text: string): Promise<acp.StopReason> => {
      turn.prompted();
      const prompt = [{ type: "text" as const, text }];
      const response = await agent.request<acp.PromptResponse>(toAgent.session.prompt, { sessionId, prompt });
      turn.answered(response);
      return response.stopReason;
    };
    let stopReason = await say(promptOf(session.call));
    for (let prompts = 1; prompts < MAX_PROMPTS && stopReason === "end_turn" && turn.stoppedAtRefusal(); prompts++)
      stopReason = await say(AFTER_REFUSAL[call.language]);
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
      if (error instanceof acp.RequestError) return endOfError(name, call, error, turn.resetAt);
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
    .run({
      argv: [...argv, ...(profile.args?.(call) ?? [])],
      env: profile.env?.(call),
      ifMissing: profile.program && howToGet(profile.program),
      stdin: pipes.stdin,
      onStdout: pipes.receive,
      interrupt: () => interrupt(),
    })
    .finally(() => {
      gone = true;
      pipes.close();
    });
  const end = await talking;
  if (fault !== undefined) throw fault;
  // A total below what was charged belongs to an agent that counts each process anew.
  const costUsd = turn.totalUsd && turn.totalUsd > chargedUsd ? turn.totalUsd - chargedUsd : turn.totalUsd;
  return withCost(
    end && !call.signal.aborted ? end : endOfExit(call, exit),
    isPriced ? costUsd : undefined,
    turn.tokens(),
  );
}

export function acpProvider(name: string, argv: string[]): AgentProvider {
  const profile = profileOf(argv);
  const { program, isForeignModel, unasked } = profile;
  const usage = words(`Provider "${name}" (ACP) ${profile.usage.en}`, `提供方「${name}」（ACP）${profile.usage.zh}`);
  const access = words(
    `Provider "${name}" (ACP) is held to a step's access only where it asks first. ${unasked.en}`,
    `提供方「${name}」（ACP）只在主动请求许可时才受步骤权限约束。${unasked.zh}`,
  );
  return {
    // `wfe doctor` looks on PATH, where a program that is started in another way need not be.
    ...(program?.name === argv[0] && { program }),
    isForeignModel,
    caveats: (accesses) => (accesses.has("read") || accesses.has("edit") ? [access, usage] : [usage]),
    call: (call) => converse(name, argv, profile, call),
  };
}
