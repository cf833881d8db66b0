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
  example: 'run: [wfe, scope, --, "{{ scope }}"]',
  // Without this, `--` would be taken for the scope.
  flags: {},
  run: ({ args: [typed = ""], out }) =>
    withRunOfStep("scope", out, async ({ store, cwd, readWork }) => {
      out.print(await describeScope(store, { cwd, typed: typed.trim(), work: await readWork() }));
    }),
};
