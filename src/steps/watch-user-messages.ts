// Passes what the user says during an attempt to the agent at work.
import { userWordsSince } from "../brief/user-words.ts";
import { userMessagesOf } from "../core/user-messages.ts";
import type { AgentCallParameters } from "../providers/provider-interface.ts";
import { mask } from "../secrets/mask.ts";
import type { AttemptContext } from "./attempt-input-types.ts";

const POLL_MS = 100;

/** The attempt's driver keeps `context.run` up to date. `inBrief` is how many messages the agent's brief holds. */
export function watchUserMessages(
  { context, note, secrets }: AttemptContext,
  inBrief: number,
): { subscribe: AgentCallParameters["onUserMessage"]; stop(): void } {
  let timer: NodeJS.Timeout | undefined;
  const stop = (): void => clearInterval(timer);
  return {
    stop,
    // A provider that has to start its program again subscribes again, and gets all that the brief lacks.
    subscribe(deliver) {
      stop();
      let sent = inBrief;
      timer = setInterval(() => {
        const heard = userMessagesOf(context.run).length;
        if (heard === sent) return;
        deliver({ text: mask(userWordsSince(context, sent), secrets), markHeard: () => note({ heard }) });
        sent = heard;
      }, POLL_MS);
    },
  };
}
