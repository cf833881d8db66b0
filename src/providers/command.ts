// Any program as an agent: the brief on stdin, a report at the end of stdout.
import type { AttemptResult } from "../core/attempt-result.ts";
import { LIMITS } from "../core/limits.ts";
import { words } from "../messages/words.ts";
import { AgentProcess, endOfExit } from "./agent-process.ts";
import { endOfAnswer, lastWords, unavailable, withCost } from "./ends.ts";
import type { AgentCall, AgentProvider } from "./provider.ts";
import { findReport } from "./report.ts";
import { Tail } from "./tail.ts";

/** `EX_TEMPFAIL` of sysexits.h. */
const UNAVAILABLE = 75;

async function callCommand(argv: string[], call: AgentCall): Promise<AttemptResult> {
  const stdout = new Tail(LIMITS.textBytes + 4096);
  const exit = await new AgentProcess(call).run({
    argv,
    stdin: call.brief,
    onStdout(text) {
      stdout.add(text);
      call.log(text);
    },
    onStderr: (text) => call.log(text),
  });
  const answer = stdout.text();
  const report = findReport(answer);
  const end = (): AttemptResult => {
    if (call.signal.aborted) return endOfExit(call, exit);
    if (exit.status === 0) return endOfAnswer(call, answer, stdout.cut);
    const said = exit.stderr.trim() || (report?.summary ?? answer);
    if (exit.status !== UNAVAILABLE) return endOfExit(call, { ...exit, stderr: said });
    const silent = words(`${exit.program} is unavailable (exit 75).`, `${exit.program} 暂时不可用（状态码 75）。`);
    return unavailable(lastWords(call, said) || silent[call.language]);
  };
  return withCost(end(), report?.costUsd, report?.tokens);
}

export function commandProvider(name: string, argv: string[]): AgentProvider {
  const unenforced = words(
    `Provider "${name}" is told each step's access in WFE_ACCESS; keeping to it is up to that program.`,
    `提供方「${name}」通过 WFE_ACCESS 得知各步骤的权限，是否遵守取决于该程序自身。`,
  );
  return {
    caveats: (accesses) => (accesses.has("read") || accesses.has("edit") ? [unenforced] : []),
    call: (call) => callCommand(argv, call),
  };
}
