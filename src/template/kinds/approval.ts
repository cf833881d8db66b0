import { words } from "../../messages/words.ts";
import { keyOf } from "../../yaml/record.ts";
import { described, text } from "../../yaml/schema.ts";
import { kind, warnOfLostText } from "./kind.ts";

export const approval = kind({
  key: "approval",
  keys: { approval: described("Makes an approval step: the question for a person.", text) },
  make(step, { common, faults, templateString }) {
    if (!step.approval) return undefined;
    warnOfLostText(step.approval, faults);
    if ("timeout" in step) {
      faults.warn(
        keyOf(step, "timeout"),
        words('an approval waits without limit, so "timeout" is ignored', "审批会一直等待，「timeout」已忽略"),
        words("remove it", "请删除"),
      );
    }
    return { kind: "approval", ...common, timeoutMs: undefined, question: templateString(step.approval) };
  },
});
