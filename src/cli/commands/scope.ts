import { words } from "../../messages/localization.ts";
import { describeScope } from "../../runs/review-scope/describe-scope.ts";
import type { CliCommand } from "../command-types.ts";
import { withRunOfStep } from "../run-of-step.ts";

export const command: CliCommand = {
  group: "internal",
  usage: "[scope]",
  summary: words(
    "Inside a step: the files and the diff of a review's scope",
    "在步骤中使用：列出审查范围内的文件和 diff",
  ),
  example: 'run: [wfe, scope, "--fix={{ fix }}", --, "{{ scope }}"]',
  flags: {
    fix: {
      value: "<bool>",
      help: words("If true, commits that are not checked out are refused", "为 true 时，拒绝没有检出的提交"),
    },
  },
  run: ({ args: [typed = ""], flags, out }) =>
    withRunOfStep("scope", out, async ({ store, cwd, readWork }) => {
      const request = { cwd, typed: typed.trim(), mustBeCheckedOut: flags.text("fix") === "true" };
      out.print(await describeScope(store, { ...request, work: await readWork() }));
    }),
};
