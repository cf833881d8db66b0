// Builds the scope of a step's expressions from the state of its run.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { EMPTY_RESULT, type StepResult } from "../core/attempt-result.ts";
import { outputsOf, roundOf } from "../core/conclusions.ts";
import type { StepGroup, StepNode } from "../core/run.ts";
import { stepStatusOf } from "../core/run-status.ts";
import {
  declaringNode,
  isInstance,
  kindOf,
  lastChildren,
  lineage,
  parentOf,
  sibling,
} from "../core/step-tree-queries.ts";
import type { JsonValue } from "../core/workflow.ts";
import {
  type ExpressionScope,
  type RunVariableName,
  type StepChangeField,
  type StepOutputVariables,
  withAlteredSecrets,
} from "../expressions/scope.ts";
import { makePrivateFolder } from "../files/write.ts";
import { mapStrings } from "../secrets/mask.ts";
import { ensureRunFolder } from "../store/create-run-folders.ts";
import { wholeResult } from "../store/large-result-files.ts";
import { scratchFolder } from "../store/paths.ts";
import { baselineContextOf, cwdOf, type RunContext } from "../store/run-context.ts";
import { type DiffForm, GitVariables, type StepChangeReader } from "./git-variables.ts";
import { type SecretForm, StoredValueReader } from "./stored-values.ts";

export function exitCodeOf(node: StepNode): JsonValue {
  const { phase, result } = node.progress;
  if (kindOf(node) === "each") return phase === "skipped" ? [] : (node.children?.nodes.map(exitCodeOf) ?? []);
  if (phase === "completed" || phase === "evaluating") return 0;
  return phase === "skipped" ? null : (result?.exitCode ?? null);
}

/** What `steps.<id>` holds. A parent joins its children's results. A skipped step has none, even if it failed first. */
export function stepValuesOf(
  context: Pick<RunContext, "path" | "run">,
  node: StepNode,
  reader?: StoredValueReader,
): StepOutputVariables {
  const values = resultValuesOf(context, node, reader);
  return node.step.kind === "command" ? { ...values, exit_code: exitCodeOf(node) } : values;
}

/** Without a `reader`, secrets are masked. */
function ownResultOf(path: string, { step, progress }: StepNode, reader?: StoredValueReader): StepResult {
  const { result = EMPTY_RESULT, phase } = progress;
  if (!reader) return wholeResult(path, result);
  // The result is then one of the choices, which are stored sealed.
  const isChoice = step.kind === "approval" && step.choices && phase !== "failed" && !result.sealed && !result.file;
  return isChoice ? { text: reader.text(result.text) } : reader.result(result);
}

const joined = (results: string[]): string => results.filter(Boolean).join("\n\n");

function resultValuesOf(
  context: Pick<RunContext, "path" | "run">,
  node: StepNode,
  reader?: StoredValueReader,
): StepOutputVariables {
  const status = stepStatusOf(context.run, node);
  const isEach = kindOf(node) === "each";
  if (status === "skipped") return { status, result: "", data: isEach ? [] : null, ...(isEach && { results: [] }) };
  const own = ownResultOf(context.path, node, reader);
  if (!node.children || (status === "failed" && !isEach))
    return { status, result: own.text, data: own.data ?? (isEach ? [] : null), ...(isEach && { results: [] }) };
  const children = lastChildren(node).map((child) => ({ id: child.step.id, ...stepValuesOf(context, child, reader) }));
  const results = children.map((child) => child.result);
  const result = joined(results);
  if (isEach) return { status, result, results, data: children.map((child) => child.data) };
  if (outputsOf(node)) return { status, result, data: own.data ?? null };
  const data =
    children.length === 1 ? children[0]?.data : Object.fromEntries(children.map((child) => [child.id, child.data]));
  return { status, result, data: data ?? null };
}

export function ensureScratchFolder(path: string): string {
  ensureRunFolder(path);
  makePrivateFolder(scratchFolder(path));
  return scratchFolder(path);
}

/** The conversation is saved in `run.dir`, which agents may read and which is copied to Temporal's workers. */
export const conversationFile = (path: string): string => join(scratchFolder(path), "claude-code-conversation.md");

async function activityOf(context: RunContext, date: string): Promise<JsonValue> {
  if (context.isSimulated) return { runs: [], repositories: [] };
  return (await import("./daily-activity-filter.ts")).activityOn(date, context, ensureScratchFolder(context.path));
}

async function stepChangesOf(reader: StepChangeReader, step: StepNode, field: StepChangeField): Promise<JsonValue> {
  if (field !== "diffs") return field === "changed" ? reader.changedBy(step) : reader.diffOf(step);
  const diffs: string[] = [];
  for (const instance of step.children?.nodes ?? []) diffs.push(await reader.diffOf(instance));
  return diffs;
}

function runField(
  context: RunContext,
  git: GitVariables,
  field: RunVariableName,
  node?: StepNode,
): JsonValue | Promise<JsonValue> {
  const { path, run } = context;
  const baseline = baselineContextOf(path, run, node)?.baseline;
  switch (field) {
    case "id":
      return run.id;
    case "cwd":
      return cwdOf(run, node);
    case "started_in":
      return run.startedIn ?? cwdOf(run);
    case "home":
      return run.home;
    case "dir":
      return ensureScratchFolder(path);
    case "conversation":
      return existsSync(conversationFile(path)) ? conversationFile(path) : "";
    case "root":
      return baseline?.root ?? cwdOf(run, node);
    case "base":
      return baseline?.head ?? "";
    case "dirty":
      return baseline?.dirty ?? [];
    default:
      return git[field]();
  }
}

/** The item of a `for_each` instance, sealed. Undefined for any other step. */
export const itemOf = (node: StepNode): JsonValue | undefined =>
  isInstance(node) ? declaringNode(node).progress.expansion?.items?.[node.position] : undefined;

/** A list with one value for each instance, which is worked out only when it is read. */
const perInstance = <Value>(instances: StepNode[], read: (instance: StepNode) => Value): Value[] =>
  new Proxy(instances, {
    get: (list, key) =>
      key !== "length" && Object.hasOwn(list, key) ? read(Reflect.get(list, key)) : Reflect.get(list, key),
    set: () => false,
  }) as unknown as Value[];

/** `results[index]` must not read every result: a second `for_each` would do that for each of its items. */
function forEachVariablesOf(
  context: RunContext,
  node: StepNode,
  { nodes }: StepGroup,
  secrets: SecretForm,
): StepOutputVariables {
  const results = perInstance(nodes, (instance) => stepVariablesOf(context, instance, secrets).result);
  return {
    status: stepStatusOf(context.run, node),
    get result() {
      return joined(results);
    },
    results,
    data: perInstance(nodes, (instance) => stepVariablesOf(context, instance, secrets).data),
    ...(node.step.kind === "command" && { exit_code: perInstance(nodes, exitCodeOf) }),
  };
}

/** `stepValuesOf`, as an expression reads it. */
export function stepVariablesOf(context: RunContext, node: StepNode, secrets: SecretForm): StepOutputVariables {
  if (kindOf(node) === "each" && node.children && node.progress.phase !== "skipped")
    return forEachVariablesOf(context, node, node.children, secrets);
  const reader = new StoredValueReader(context, secrets);
  return reader.guard(stepValuesOf(context, node, reader), ["result", "data", "results"]);
}

/** A scope with whole diffs and real values. `scriptedChanges` stands in for git in `wfe test`. */
export const scopeOf = (context: RunContext, node: StepNode, scriptedChanges?: StepChangeReader): ExpressionScope =>
  scopeWithDiffs("whole", context, node, "real", scriptedChanges);

/** The scope of commands and conditions. Unlike `scopeOf`, it never gives a placeholder for a secret, and filters may change one. */
export const commandScopeOf = (context: RunContext, node: StepNode): ExpressionScope =>
  withAlteredSecrets("allow", scopeWithDiffs("whole", context, node, "required"));

export function scopeWithDiffs(
  form: DiffForm,
  context: RunContext,
  node: StepNode,
  secrets: SecretForm = form === "prompt" ? "brief" : "required",
  scriptedChanges?: StepChangeReader,
): ExpressionScope {
  const { run } = context;
  const git = new GitVariables(context, node, form);
  const reader = new StoredValueReader(context, secrets);
  const inputs = { ...(parentOf(declaringNode(node))?.progress.expansion?.inputs ?? run.inputs) };
  for (const [name, value] of Object.entries(inputs)) {
    inputs[name] = reader.text(value);
    reader.guard(inputs, [name]);
  }
  const scope: ExpressionScope = {
    inputs,
    today: run.today,
    alteredSecrets: secrets === "required" || secrets === "real" ? "refuse" : "mask",
    loop: lineage(node).reduce((sum, each) => sum + (each.progress.resets ?? 0), 0),
    ...(node.step.until && { round: roundOf(node) }),
    ...(isInstance(node) && { item: mapStrings(itemOf(node) ?? null, reader.text), index: node.position }),
    run: (field) => runField(context, git, field, node),
    activity: (date) => activityOf(context, date),
    step(id) {
      const other = sibling(run, node, id);
      return other && stepVariablesOf(context, other, secrets);
    },
    stepChanges(id, field) {
      const other = sibling(run, node, id);
      return other ? stepChangesOf(scriptedChanges ?? git, other, field) : null;
    },
  };
  return reader.guard(scope, ["item"]);
}

/** The scope of input defaults and of `cwd`, which are rendered before any step runs. */
export const creationScope = (context: RunContext): Omit<ExpressionScope, "inputs"> => ({
  today: context.run.today,
  loop: 0,
  run: (field) => runField(context, new GitVariables(context), field),
  activity: (date) => activityOf(context, date),
  step: () => undefined,
  stepChanges: () => null,
});
