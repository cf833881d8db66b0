// The `command` provider: runs any program with the brief on stdin, and expects a report at the end of its stdout.
import type { AttemptResult } from "../core/attempt-result.ts";
import { words } from "../messages/localization.ts";
import { TextTail } from "./agent-output.ts";
import { AgentProcess, resultOfExit } from "./agent-process.ts";
import { excerptOfEnd, MAX_ANSWER_BYTES, resultOfAnswer, unavailable, withUsage } from "./call-result.ts";
import { findReport } from "./parse-agent-report.ts";
import type { AgentCallParameters, AgentProvider } from "./provider-interface.ts";

/** `EX_TEMPFAIL` of sysexits.h. */
const UNAVAILABLE = 75;

async function callCommand(argv: string[], call: AgentCallParameters): Promise<AttemptResult> {
  const stdout = new TextTail(MAX_ANSWER_BYTES);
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
  const result = (): AttemptResult => {
    if (call.signal.aborted) return resultOfExit(call, exit);
    if (exit.status === 0) return resultOfAnswer(call, answer, stdout.isTruncated);
    const detail = exit.stderr.trim() || (report?.summary ?? answer);
    if (exit.status !== UNAVAILABLE) return resultOfExit(call, { ...exit, stderr: detail });
    const silent = words(`${exit.program} is unavailable (exit 75).`, `${exit.program} 暂时不可用（状态码 75）。`);
    return unavailable(excerptOfEnd(call, detail) || silent[call.language]);
  };
  return withUsage(result(), report?.costUsd, report?.tokens);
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
