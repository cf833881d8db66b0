import type { HookAnswer, HookEvent } from "../../claude-code/hooks/event.ts";
import { jobFor } from "../../claude-code/hooks/triage.ts";
import { isSecondHook } from "../../claude-code/installation.ts";
import { readUpTo, writeStream } from "../../files/streams.ts";
import { EXIT } from "../../messages/error.ts";
import { words } from "../../messages/words.ts";
import type { Command } from "../command.ts";

const LONGEST_EVENT = 2 ** 26;

async function answer(event: HookEvent): Promise<HookAnswer | undefined> {
  try {
    const job = jobFor(event);
    return job && !isSecondHook() ? await job() : undefined;
  } catch (error) {
    return (await import("../../claude-code/hooks/fault.ts")).faultAnswer(event, error);
  }
}

function readEvent(): HookEvent {
  try {
    return JSON.parse(readUpTo(0, LONGEST_EVENT).toString()) ?? {};
  } catch {
    return {};
  }
}

export const command: Command = {
  group: "agent",
  // Wrong usage would exit with 2, which makes Claude Code block the user.
  usage: "[ignored…]",
  summary: words("Answer a Claude Code hook, whose event is on stdin", "响应 Claude Code 的钩子（事件来自标准输入）"),
  example: `echo '{"hook_event_name": "SessionStart"}' | wfe hook`,
  async run() {
    const event = readEvent();
    const given = process.env.WFE_RUN ? undefined : await answer(event);
    if (given) writeStream(1, `${JSON.stringify(given)}\n`);
    return EXIT.done;
  },
};
