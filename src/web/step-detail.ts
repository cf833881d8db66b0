// What one step was told and what it answered.

import type { StepResult } from "../core/attempt-result.ts";
import { inFileOrder } from "../core/nodes.ts";
import { redoSet } from "../core/reset.ts";
import { asWritten } from "../core/step.ts";
import type { JsonValue, Step } from "../core/workflow.ts";
import { shellWord } from "../messages/text.ts";
import { attemptsOf } from "../store/history.ts";
import { briefFile } from "../store/paths.ts";
import { readRun } from "../store/read.ts";
import { resultFile } from "../store/results.ts";
import { plainText } from "./run-files.ts";
import type { StepDetail } from "./shapes.ts";

function sourceTextOf(step: Step): string {
  switch (step.kind) {
    case "agent":
      return asWritten(step.prompt);
    case "approval":
      return asWritten(step.question);
    case "command":
      return "shell" in step.run ? step.run.shell : step.run.argv.map(asWritten).map(shellWord).join(" ");
    case "workflow":
      return step.workflow.name;
  }
}

function readWholeResult(path: string, result: StepResult): { text: string; data?: JsonValue } {
  if (result.file === undefined) return result;
  const file = resultFile(path, result.file);
  const data = plainText(`${file}.json`);
  return { text: plainText(file) ?? `${result.text}…`, data: data && (JSON.parse(data) as JsonValue) };
}

/** With `serial`, that attempt's brief and report. Without it, the step's current result. */
export function stepDetail(path: string, id: string, serial: number | undefined): StepDetail {
  const run = readRun(path);
  const node = run.nodes.get(id);
  const attempt = attemptsOf(path, run).find((each) => each.serial === serial && each.step === id);
  const result = attempt ? attempt.result : node?.progress.result;
  const claim = attempt?.end === "completed" ? undefined : attempt?.claim;
  return {
    written: node ? sourceTextOf(node.step) : "",
    redone: node ? inFileOrder(redoSet(node)).map((each) => each.id) : [],
    brief: attempt && (attempt.question ?? plainText(briefFile(path, attempt.serial))),
    report: result && readWholeResult(path, result),
    claim: claim && readWholeResult(path, claim).text,
  };
}
