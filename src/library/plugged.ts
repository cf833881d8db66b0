import { type AttemptResult, resultOfText } from "../core/attempt-result.ts";
import { words } from "../messages/words.ts";
import { crashed, reported, STOPPED, unavailable, withCost } from "../providers/ends.ts";
import { amountOf, tokensOf } from "../providers/events.ts";
import type { AgentCall, AgentProvider } from "../providers/provider.ts";
import { asReport } from "../providers/report.ts";
import type * as Api from "./api.d.ts";

/** How long a function that was told to stop may take, before the run goes on without it. */
const GRACE_MS = 3000;

const NO_REPORT = words(
  "The provider returned no report of the form {outcome, summary}.",
  "提供方没有返回 {outcome, summary} 形式的报告。",
);

async function ask(provider: Api.Provider, call: AgentCall): Promise<AttemptResult> {
  const { brief, model, access, cwd, env, outputSchema, signal, log } = call;
  const [step, agent] = [env.WFE_STEP ?? "", env.WFE_AGENT || undefined];
  try {
    const answer: Api.AgentReport | undefined = await provider({
      brief,
      step,
      agent,
      model,
      access,
      cwd,
      env,
      outputSchema,
      signal,
      log,
    });
    const [costUsd, tokens] = [amountOf(answer?.costUsd), tokensOf(answer?.tokens)];
    if (answer?.outcome === "unavailable") return withCost(unavailable(String(answer.summary)), costUsd, tokens);
    // Through JSON, so that the run holds what its journal will give back.
    const report = asReport(JSON.parse(JSON.stringify(answer ?? null)));
    return withCost(report ? reported(call, report) : crashed(call, NO_REPORT), costUsd, tokens);
  } catch (error) {
    return resultOfText("crashed", error instanceof Error ? error.message : String(error));
  }
}

/** A program's function as a provider. */
export const pluggedProvider = (provider: Api.Provider): AgentProvider => ({
  call: (call) =>
    new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const giveGrace = (): void => {
        timer = setTimeout(() => resolve(crashed(call, STOPPED)), GRACE_MS);
      };
      if (call.signal.aborted) return resolve(crashed(call, STOPPED));
      call.signal.addEventListener("abort", giveGrace);
      ask(provider, call).then((end) => {
        call.signal.removeEventListener("abort", giveGrace);
        clearTimeout(timer);
        resolve(end);
      });
    }),
});
