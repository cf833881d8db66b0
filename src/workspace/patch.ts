// Writes a list of file changes as a patch, and cuts a long patch down to what a page or a run file can hold.
import { type FileChange, netChanges, pathsOf } from "../core/authorship.ts";
import { MAX_DIFF_BYTES } from "../core/limits.ts";
import { editTree } from "./edit-tree.ts";
import { git, gitBytes, treeDiffArgs } from "./git.ts";
import { GITLINK_MODE, type RunGitContext } from "./run-objects.ts";
import { idOf, modeOf } from "./tree-diff.ts";

const MAX_FILE_BYTES = 50_000;
/** How far a long diff is read in search of files that still fit. */
export const MAX_READ_BYTES = 16_000_000;
const MAX_LISTED = 300;

const CONTENT_LOST = "this machine lacks the run's copy of these files, so this leaves them out";

/** Parts the net changes by whether git has their content. Large content does not come along when `<home>` is synced. */
async function partByContent(workspace: RunGitContext, changes: FileChange[]) {
  const blobsOf = ({ before, after }: FileChange): string[] =>
    [before, after].flatMap((version) => (modeOf(version) === GITLINK_MODE ? [] : (idOf(version) ?? [])));
  const net = netChanges(changes);
  const input = net
    .flatMap(blobsOf)
    .map((id) => `${id}\n`)
    .join("");
  const found = input && (await git(workspace, ["cat-file", "--batch-check=%(objectname)"], { input }));
  const missing = new Set(found.match(/^\w+(?= missing$)/gm));
  const isLost = (change: FileChange): boolean => blobsOf(change).some((id) => missing.has(id));
  return { readable: net.filter((change) => !isLost(change)), lost: net.filter(isLost) };
}

function pairsOfTrees(workspace: RunGitContext, changes: FileChange[]): Promise<[string, string][]> {
  const layers: Map<string, FileChange>[] = [];
  for (const change of changes) {
    const layer = layers.find((each) => !each.has(change.path));
    if (layer) layer.set(change.path, change);
    else layers.push(new Map([[change.path, change]]));
  }
  const treeOf = (layer: Map<string, FileChange>, side: "before" | "after"): Promise<string> =>
    editTree(workspace, null, new Map([...layer].map(([path, change]) => [path, change[side]])));
  return Promise.all(layers.map((layer) => Promise.all([treeOf(layer, "before"), treeOf(layer, "after")])));
}

/** Pairs of trees that differ by those of these changes that git can read. A second pair holds the files that appear twice. */
export const treesAround = async (workspace: RunGitContext, changes: FileChange[]): Promise<[string, string][]> =>
  pairsOfTrees(workspace, (await partByContent(workspace, changes)).readable);

/** The whole patch, as bytes. `flags` are further flags of `git diff-tree`, such as `--binary`. */
export async function patchOf(
  workspace: RunGitContext,
  changes: FileChange[],
  { flags = [], maxBytes }: { flags?: string[]; maxBytes?: number } = {},
): Promise<Buffer> {
  const { readable, lost } = await partByContent(workspace, changes);
  const parts: Buffer[] = [Buffer.from(patchNotice(CONTENT_LOST, pathsOf(lost)))];
  for (const [before, after] of await pairsOfTrees(workspace, readable))
    parts.push(await gitBytes(workspace, treeDiffArgs(before, after, flags), { maxBytes }));
  return Buffer.concat(parts);
}

function firstLines(text: string, bytes: number): string {
  const start = Buffer.from(text.slice(0, bytes)).subarray(0, bytes).toString();
  return start.slice(0, start.lastIndexOf("\n") + 1);
}

/** Cuts a diff to `MAX_DIFF_BYTES`. Each file gets a share, so that one generated file does not crowd out the rest. */
function shorten(diff: string, changed: string[]): string {
  let room = MAX_DIFF_BYTES;
  const parts: string[] = [];
  const files = diff.split(/^(?=diff --git )/m);
  for (const file of files) {
    if (room < 1000) break;
    const part = firstLines(file, Math.min(room, Math.max(MAX_FILE_BYTES, MAX_DIFF_BYTES / files.length)));
    parts.push(part.length < file.length ? `${part}[wfe: the rest of this file's diff is cut]\n` : part);
    room -= Buffer.byteLength(part);
  }
  const more = changed.length > MAX_LISTED ? [`… and ${changed.length - MAX_LISTED} more`] : [];
  return [
    parts.join(""),
    `[wfe: this diff is cut to ${MAX_DIFF_BYTES / 1000} KB. Read what is missing in the files. Changed (${changed.length}):]`,
    ...changed.slice(0, MAX_LISTED),
    ...more,
  ].join("\n");
}

/** The patch as text for a page or a run file. A long one is cut, says so, and lists the files. */
export async function shortPatchOf(workspace: RunGitContext, changes: FileChange[]): Promise<string> {
  const whole = (await patchOf(workspace, changes, { maxBytes: MAX_READ_BYTES })).toString();
  const paths = [...new Set(netChanges(changes).map(({ path }) => path))];
  return Buffer.byteLength(whole) > MAX_DIFF_BYTES ? shorten(whole, paths) : whole;
}

/** A line to put before a patch, about some of its files. Empty if there are none. */
export const patchNotice = (text: string, paths: string[]): string =>
  paths.length === 0 ? "" : `[wfe: ${text}: ${paths.slice(0, MAX_LISTED).join(", ")}]\n`;

export const SNAPSHOT_LOST =
  "the run's snapshot is lost, so this leaves out the files that the user had changed before";
