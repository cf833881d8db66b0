// `run` and `resume`, where Temporal drives.
import { existsSync, rmSync } from "node:fs";
import { conversationFile } from "../brief/values.ts";
import { type ResumeOptions, resumeRun } from "../drivers/common/control.ts";
import { requireSdk } from "../drivers/temporal/sdk.ts";
import { words } from "../messages/words.ts";
import { controlOf } from "../runs/backend.ts";
import { runFolder } from "../store/paths.ts";
import type { RunStore } from "../store/store.ts";
import type { Call } from "./command.ts";
import { leaveRunning, watchRun } from "./drive.ts";

async function handOver(store: RunStore, { flags }: Call): Promise<void> {
  const [address, remote] = [flags.text("temporal"), flags.text("remote")];
  const departure = { address, remote, committedOnly: flags.has("worktree"), wait: flags.has("wait") || undefined };
  if (existsSync(conversationFile(store.path))) {
    store.warn(
      words(
        "The template reads run.conversation, so the conversation's recent text goes to the Temporal server or the git remote too.",
        "模板读取了 run.conversation，因此最近的对话内容也会发送到 Temporal 服务器或 git 远程仓库。",
      ),
    );
  }
  await (await import("../drivers/temporal/move-run.ts")).moveToTemporal(store, departure);
}

function follow(store: RunStore, call: Call): Promise<number> | number {
  if (!call.flags.has("detach")) return watchRun(store, call);
  return leaveRunning(store, call, words("Running on Temporal.", "已在 Temporal 上运行。"));
}

/** A new run that never reaches Temporal is not kept. */
export async function runOnTemporal(store: RunStore, call: Call): Promise<number> {
  try {
    await handOver(store, call);
  } catch (error) {
    if (!store.run.authority) for (const path of [store.path, runFolder(store.path)]) rmSync(path, { recursive: true });
    throw error;
  }
  return follow(store, call);
}

/** A local run moves to Temporal for good. */
export async function resumeOnTemporal(store: RunStore, call: Call, resumption: ResumeOptions): Promise<number> {
  requireSdk("client");
  if (store.run.authority) await controlOf(store).resumeDetached(resumption, call.flags.has("wait"));
  else {
    await resumeRun(store, resumption);
    if (store.run.top.unfinished > 0) await handOver(store, call);
  }
  return follow(store, call);
}
