import { userMessagesOf } from "../../core/user-messages.ts";
import { words } from "../../messages/localization.ts";
import { noteFateWords } from "../../messages/notes.ts";
import { tellRun } from "../../runs/user-requests.ts";
import { runReference } from "../../store/paths.ts";
import { textOrStdin } from "../argument-and-stdin-readers.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";
import { withRunAsLastSeen } from "../open-run-for-command.ts";
import { confirm, resumeCommandOf, tellHowToGoOn } from "../talk-to-run.ts";

export const command: CliCommand = {
  group: "run",
  usage: "<run> <text…>",
  summary: words("Give a run's agents a note, also while they work", "给运行中的智能体留言，工作途中也可以"),
  example: 'wfe tell fix-chain_20260131 "Also keep the old API"\nwfe tell fix-chain_20260131 "Use UTC" --from fix',
  flags: {
    from: {
      value: "<step>",
      help: words(
        "Also redo this step and all that depends on it, even if they are at work",
        "同时重做该步骤及所有依赖它的步骤，即使它们正在执行",
      ),
    },
    json: JSON_FLAG,
  },
  run(call) {
    const { args, flags, out } = call;
    const [[reference = "", ...text], from] = [args, flags.text("from")];
    return withRunAsLastSeen(reference, out, async (store) => {
      const before = userMessagesOf(store.run).length;
      await tellRun(store, textOrStdin(text.join(" "))?.trimEnd() ?? "", from);
      const { run, path } = store;
      // A server keeps the note until one of its workers is back, so the run does not show yet who will get it.
      if (userMessagesOf(run).length === before) return confirm(store, call, words("Noted.", "已记下留言。"));
      const fate = noteFateWords(run, runReference(path), { from, resume: resumeCommandOf(run) });
      confirm(store, call, fate);
      if (flags.has("json")) out.tell(fate);
      tellHowToGoOn(store, out);
    });
  },
};
