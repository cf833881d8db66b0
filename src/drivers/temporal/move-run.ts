// Makes Temporal the authority of a run that has been local so far, if only for a moment.
import { randomBytes } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { runningNodes } from "../../core/resume.ts";
import type { RunConfig } from "../../core/run.ts";
import { words } from "../../messages/words.ts";
import { baselineContextOf, cwdOf } from "../../store/context.ts";
import type { RunStore } from "../../store/store.ts";
import { remoteUrl, sendWorkingTree } from "../../workspace/initial-push.ts";
import { pathBelow } from "../../workspace/repository.ts";
import { refused, request } from "../common/request.ts";
import { linkFor, noWorker } from "./mirror.ts";
import type { RemoteTree, TemporalBackend } from "./protocol.ts";
import { serverAt } from "./server.ts";
import { refuseNestedFolders, startWorkflow } from "./start.ts";

export interface TemporalOptions {
  address?: string;
  /** A remote's name or URL. */
  remote?: string;
  /** The user's uncommitted work stays behind. */
  committedOnly?: boolean;
  wait?: boolean;
}

/** Fit for a ref, and unlike that of a run which someone else started in the same second. */
const workflowIdOf = (name: string): string =>
  `${[...name.replace(/[^\p{L}\p{N}_]+/gu, "-")].slice(-48).join("").replace(/^-/, "")}-${randomBytes(3).toString("hex")}`;

function fromRoot(root: string, folder: string | undefined): string | undefined {
  if (folder === undefined || !existsSync(folder)) return undefined;
  return realpathSync.native(folder) === root ? "" : pathBelow(root, folder);
}

async function sendTree(
  store: RunStore,
  authority: TemporalBackend,
  committedOnly: boolean,
): Promise<Partial<RunConfig>> {
  const { path, run } = store;
  const [site, { remote: url, workflowId }] = [baselineContextOf(path, run), authority];
  if (!site || url === undefined) return { authority };
  const { root, dirty } = site.baseline;
  if (dirty.length > 0 && !committedOnly) {
    store.warn(
      words(
        `Your uncommitted changes (${dirty.length}) go to the remote too, under refs/wfe/. --worktree leaves them here.`,
        `你未提交的改动（${dirty.length} 处）也会发送到远程仓库的 refs/wfe/ 下；用 --worktree 可不带它们。`,
      ),
    );
  }
  const branch = `wfe/${workflowId}`;
  const tip = await sendWorkingTree(site, { url, run: workflowId, branch, committedOnly });
  const folders = {
    cwd: fromRoot(root, run.cwd) ?? "",
    startedIn: fromRoot(root, run.startedIn),
    home: fromRoot(root, run.home),
  };
  const tree: RemoteTree = { tip, branch, pushed: tip.head, isAhead: run.serial > 0, folders };
  const baseline = committedOnly ? { root, head: tip.head, tree: tip.head, dirty: [] } : site.baseline;
  return { authority: { ...authority, tree }, baseline };
}

export async function moveToTemporal(
  store: RunStore,
  { address, remote, committedOnly = false, wait }: TemporalOptions,
): Promise<void> {
  const [busy] = runningNodes(store.run);
  const owner = busy?.progress.attempt?.owner;
  if (owner) throw refused(store, { code: "driven", step: busy.id, owner });
  refuseNestedFolders(store.run.workflow.steps);
  const server = serverAt(address);
  const url = await remoteUrl(cwdOf(store.run), remote);
  const link = linkFor(store.path, server);
  if (!(await link.hasWorkers())) {
    const { what, remedy } = noWorker(server);
    store.warn(words(`${what.en} The run waits for one.\n${remedy?.en}`, `${what.zh}运行会一直等待。\n${remedy?.zh}`));
  }
  const authority: TemporalBackend = {
    kind: "temporal",
    ...server,
    workflowId: workflowIdOf(store.run.id),
    remote: url,
    wait,
  };
  // On record first: a run that is local here and at work there would do its steps twice.
  request(store, {
    type: "configure",
    setting: { ...(await sendTree(store, authority, committedOnly)), driver: null },
  });
  await startWorkflow(link, store.path, store.run);
}
