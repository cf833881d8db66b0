import type { HookAnswer, HookEvent } from "../../claude-code/hooks/protocol.ts";
import { handlerFor } from "../../claude-code/hooks/route-event.ts";
import { isDuplicateHook } from "../../claude-code/installed-paths.ts";
import { readUpTo, writeStream } from "../../files/streams.ts";
import { words } from "../../messages/localization.ts";
import type { CliCommand } from "../command-types.ts";

const MAX_EVENT_BYTES = 2 ** 26;

async function answer(event: HookEvent): Promise<HookAnswer | undefined> {
  try {
    const handler = handlerFor(event);
    return handler && !isDuplicateHook() ? await handler() : undefined;
  } catch (error) {
    return (await import("../../claude-code/hooks/hook-error.ts")).faultAnswer(event, error);
  }
}

function readEvent(): HookEvent {
  try {
    return JSON.parse(readUpTo(0, MAX_EVENT_BYTES).toString()) ?? {};
  } catch {
    return {};
  }
}

export const command: CliCommand = {
  group: "agent",
  // Any arguments are accepted: a usage error exits with 2, which would make Claude Code block the user.
  usage: "[ignored…]",
  summary: words("Answer a Claude Code hook, whose event is on stdin", "响应 Claude Code 的钩子（事件来自标准输入）"),
  example: `echo '{"hook_event_name": "SessionStart"}' | wfe hook`,
  async run() {
    const event = readEvent();
    // The hooks do nothing in a Claude Code that wfe has started for a step.
    const given = process.env.WFE_RUN ? undefined : await answer(event);
    if (given) writeStream(1, `${JSON.stringify(given)}\n`);
  },
};
