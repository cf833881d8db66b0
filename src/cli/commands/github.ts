import type * as z from "zod";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { checkStart } from "../../runs/github/base-branch.ts";
import { openPullRequest, PULL_REQUEST_DRAFT } from "../../runs/github/open-pull-request.ts";
import { propose } from "../../runs/github/propose.ts";
import { PULL_REQUEST_TARGET, readIssue } from "../../runs/github/read-issue.ts";
import { parseJson } from "../../steps/check-output-data.ts";
import type { CliCommand } from "../command-types.ts";
import { withRunOfStep } from "../run-of-step.ts";

const EXAMPLE = `run: [wfe, github, issue, "{{ issue }}"]
run: [wfe, github, base, "{{ steps.issue.data.target }}", "false"]
run: [wfe, github, propose, "{{ steps.issue.data.target }}"]
run: [wfe, github, open, "{{ steps.proposal.data.pull_request }}"]`;

const SEE_HELP = words("See: wfe github --help", "参见：wfe github --help");

function dataOf<Data>(schema: z.ZodType<Data>, text: string): Data {
  const parsed = schema.safeParse(parseJson(text));
  if (parsed.success) return parsed.data;
  throw new WfeError(
    "usage",
    words(
      "wfe github needs the data of an earlier step, and did not get it.",
      "wfe github 需要前序步骤给出的数据，但没有收到。",
    ),
    words(
      "If that step was skipped, redo it: wfe resume --from STEP",
      "如果跳过了那一步，请重做：wfe resume --from 步骤",
    ),
  );
}

export const command: CliCommand = {
  group: "internal",
  usage: "<action> <value> [my_commits]",
  summary: words("Inside a step: issue-chain's dealings with GitHub", "在步骤中使用：issue-chain 与 GitHub 之间的往来"),
  example: EXAMPLE,
  flags: {
    message: {
      value: "<text>",
      help: words("For propose: the title and text, as a commit message", "用于 propose：标题和正文，格式同提交信息"),
    },
    title: { value: "<text>", help: words("For propose: replaces the title", "用于 propose：替换标题") },
    body: { value: "<text>", help: words("For propose: replaces the text", "用于 propose：替换正文") },
  },
  run: ({ args: [action, value = "", myCommits], flags, out }) =>
    withRunOfStep("github", out, async ({ store, cwd, readWork }) => {
      if (action === "issue") return out.json(await readIssue(store, cwd, value));
      if (action === "open") return out.print(await openPullRequest(dataOf(PULL_REQUEST_DRAFT, value)));
      if (action === "base")
        return out.print(await checkStart(cwd, dataOf(PULL_REQUEST_TARGET, value), myCommits === "true"));
      if (action !== "propose")
        throw new WfeError(
          "usage",
          words(`wfe github cannot "${action}".`, `wfe github 没有「${action}」。`),
          SEE_HELP,
        );
      const [target, work] = [dataOf(PULL_REQUEST_TARGET, value), await readWork()];
      const [message = "", title = "", body = ""] = ["message", "title", "body"].map((name) =>
        flags.text(name)?.trim(),
      );
      if (work) return out.json(await propose(store, work, target, { message, title, body }));
      throw new WfeError(
        "no-repository",
        words("This run did not begin in a git repository.", "此运行开始时不在 git 仓库中。"),
        words("Start a new run in a clone of the issue's repository.", "请到该 issue 所在仓库的克隆里重新运行。"),
      );
    }),
};
