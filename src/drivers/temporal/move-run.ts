// Moves a local run to Temporal. New Temporal runs also start here. A run stores its backend under the key `authority`.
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
import { connectionFor, noWorker } from "./mirror.ts";
import type { RemoteTree, TemporalBackend } from "./protocol.ts";
import { serverAt } from "./server.ts";
import { refuseNestedCwd, startWorkflow } from "./start.ts";

export interface TemporalOptions {
  address?: string;
  /** A remote's name or URL. */
  remote?: string;
  /** Leaves the user's uncommitted changes out of the tree that is sent. */
  committedOnly?: boolean;
  wait?: boolean;
}

/**
 * An id that is valid in a git ref. The random suffix tells it from a run that someone else started in the same second.
 */
const workflowIdOf = (name: string): string =>
  `${[...name.replace(/[^\p{L}\p{N}_]+/gu, "-")].slice(-48).join("").replace(/^-/, "")}-${randomBytes(3).toString("hex")}`;

function fromRoot(root: string, folder: string | undefined): string | undefined {
  if (folder === undefined || !existsSync(folder)) return undefined;
  return realpathSync.native(folder) === root ? "" : pathBelow(root, folder);
}

async function sendTree(
  store: RunStore,
  backend: TemporalBackend,
  committedOnly: boolean,
): Promise<Partial<RunConfig>> {
  const { path, run } = store;
  const [git, { remote: url, workflowId }] = [baselineContextOf(path, run), backend];
  if (!git || url === undefined) return { authority: backend };
  const { root, dirty } = git.baseline;
  if (dirty.length > 0 && !committedOnly) {
    store.warn(
      words(
        `Your uncommitted changes (${dirty.length}) go to the remote too, under refs/wfe/. --worktree leaves them here.`,
        `你未提交的改动（${dirty.length} 处）也会发送到远程仓库的 refs/wfe/ 下；用 --worktree 可不带它们。`,
      ),
    );
  }
  const branch = `wfe/${workflowId}`;
  const tip = await sendWorkingTree(git, { url, run: workflowId, branch, committedOnly });
  const folders = {
    cwd: fromRoot(root, run.cwd) ?? "",
    startedIn: fromRoot(root, run.startedIn),
    home: fromRoot(root, run.home),
  };
  const tree: RemoteTree = { tip, branch, pushed: tip.head, isAhead: run.serial > 0, folders };
  const baseline = committedOnly ? { root, head: tip.head, tree: tip.head, dirty: [] } : git.baseline;
  return { authority: { ...backend, tree }, baseline };
}

export async function moveToTemporal(
  store: RunStore,
  { address, remote, committedOnly = false, wait }: TemporalOptions,
): Promise<void> {
  const [busy] = runningNodes(store.run);
  const owner = busy?.progress.attempt?.owner;
  if (owner) throw refused(store, { code: "driven", step: busy.id, owner });
  refuseNestedCwd(store.run.workflow.steps);
  const server = serverAt(address);
  const url = await remoteUrl(cwdOf(store.run), remote);
  const connection = connectionFor(store.path, server);
  if (!(await connection.hasWorkers())) {
    const { what, remedy } = noWorker(server);
    store.warn(words(`${what.en} The run waits for one.\n${remedy?.en}`, `${what.zh}运行会一直等待。\n${remedy?.zh}`));
  }
  const backend: TemporalBackend = {
    kind: "temporal",
    ...server,
    workflowId: workflowIdOf(store.run.id),
    remote: url,
    wait,
  };
  // The move is recorded before the workflow starts. Otherwise a crash could leave the run both local and on Temporal.
  request(store, {
    type: "configure",
    setting: { ...(await sendTree(store, backend, committedOnly)), driver: null },
  });
  await startWorkflow(connection, store.path, store.run);
}
