// Builds the keys that decide what follows a step's work: `until`, `max_rounds`, `finish_when` and `always`.
import type { CommonStepFields, Expression } from "../core/workflow.ts";
import { parseExpression } from "../expressions/parse.ts";
import { type Localized, words } from "../messages/localization.ts";
import { type FaultCollector, keyIsIgnored } from "../yaml/fault-collector.ts";
import { keySpan } from "../yaml/schema.ts";
import type { ExpressionUsageContext } from "./check-references.ts";
import type { VariableChecker } from "./check-variables.ts";
import type { WrittenStep } from "./key-declarations.ts";

interface ControlKeyContext {
  faults: FaultCollector;
  variables: VariableChecker;
  location: ExpressionUsageContext;
}

export const DEFAULT_ROUNDS = 10;

const ignore = (step: WrittenStep, key: string, faults: FaultCollector, what: Localized, cure: Localized): undefined =>
  faults.warn(keySpan(step, key), keyIsIgnored(what), cure);

/** Whether the text reads something of a step, and is no sentence such as "all steps pass". */
const isMeantAsCondition = (text: string): boolean =>
  /\b(?:result|data|steps|round)\b/.test(text) &&
  (/\.[a-z_]|[=<>|&[{]/i.test(text) || Array.isArray(parseExpression(text)));

/** The first release ignored these keys, so a text that is no condition, such as `until: next May`, only warns. */
function conditionOf(
  step: WrittenStep,
  key: "until" | "finish_when",
  context: ControlKeyContext,
): Expression | undefined {
  const [{ faults, variables, location }, written] = [context, step[key]];
  if (!written) return undefined;
  // A `for_each` has rounds for each item, and ends its workflow as a whole.
  const place = { ...location, isAfterWork: true, hasItem: key === "until" && location.hasItem };
  const build = (): Expression => variables.expression(written, place).expression;
  return isMeantAsCondition(written.text) ? build() : faults.leniently(build);
}

function untilOf(step: WrittenStep, context: ControlKeyContext): CommonStepFields["until"] {
  const { faults } = context;
  if (step.max_rounds && !step.node.entries.has("until")) {
    const what = words('"max_rounds" needs "until"', "「max_rounds」需要与「until」同用");
    ignore(
      step,
      "max_rounds",
      faults,
      what,
      words("add the condition, as in until: data.done", "请加上条件，如 until: data.done"),
    );
  }
  if (step.until && step.approval) {
    const cure = words(
      "to ask again after a rejection, use on_failure: { goto: … }",
      "如需在驳回后再问，请用 on_failure: { goto: … }",
    );
    return ignore(step, "until", faults, words("an approval has no work to repeat", "审批没有可重复的工作"), cure);
  }
  const condition = conditionOf(step, "until", context);
  if (condition && step.isolate === "hold") {
    faults.error(
      keySpan(step, "until"),
      words(
        'with "isolate: hold", each round would lose the work of the one before',
        "使用「isolate: hold」时，每一轮都会丢掉上一轮的成果",
      ),
      words(
        'move the loop into a nested workflow, and give that step "isolate: hold"',
        "请把循环移入嵌套工作流，并把「isolate: hold」写在该工作流步骤上",
      ),
    );
  }
  return condition && { condition, maxRounds: step.max_rounds ?? DEFAULT_ROUNDS };
}

function alwaysOf(step: WrittenStep, faults: FaultCollector): true | undefined {
  if (!step.always) return undefined;
  if (step.approval) {
    const cure = words("move it to the step that cleans up", "请把它移到负责清理的步骤上");
    return ignore(step, "always", faults, words("an approval cleans nothing up", "审批不做任何清理"), cure);
  }
  if (!step.depends_on?.length) {
    const cure = words("name the steps that it cleans up after", "请写明它是在哪些步骤之后清理");
    return ignore(
      step,
      "always",
      faults,
      words('"always" needs "depends_on"', "「always」需要与「depends_on」同用"),
      cure,
    );
  }
  if (typeof step.on_failure !== "object") return true;
  const cure = words(
    'use "retry", or leave the judging to a step before it',
    "请改用「retry」，或由它之前的步骤来评判",
  );
  return ignore(
    step,
    "always",
    faults,
    words("a clean-up cannot send work back with goto", "清理步骤不能用 goto 退回工作"),
    cure,
  );
}

export function controlKeysOf(
  step: WrittenStep,
  context: ControlKeyContext,
): Pick<CommonStepFields, "until" | "finishWhen" | "always"> {
  return {
    until: untilOf(step, context),
    finishWhen: conditionOf(step, "finish_when", context),
    always: alwaysOf(step, context.faults),
  };
}
