import { join } from "node:path";
import { expect, test } from "vitest";
import { editTree } from "../../src/workspace/edit-tree.ts";
import { repositoryAt } from "../../src/workspace/find-repository.ts";
import { git } from "../../src/workspace/git.ts";
import { openWorkspace } from "../../src/workspace/run-objects.ts";
import { sandbox } from "../support/sandbox.ts";

// Git sorts a folder as if its name ended in a slash, and by bytes: U+FF5E comes before an emoji, unlike in JavaScript.
const NAMES = ["a.txt", "a/b/c", "a/b.d", "a-b", "a0", "～", "😀", "笔记/一\n二.md"];

test.each(["sha1", "sha256"])("an edited tree is the one that git writes from an index, with %s", async (format) => {
  const box = sandbox();
  box.git(["init", `--object-format=${format}`]);
  for (const name of NAMES) box.write(name, "text");
  box.git(["add", "-A"]);
  const [whole, version] = [box.git(["write-tree"]), `100644 ${box.git(["rev-parse", ":a0"])}`];
  const folders = { runFolder: join(box.home, "run"), runsFolder: box.home };
  const workspace = openWorkspace(repositoryAt(box.project), folders);
  const edit = (base, names, to) => editTree(workspace, base, new Map(names.map((name) => [name, to])));

  expect(await edit(null, NAMES, version)).toBe(whole);
  box.git(["rm", "-q", "--cached", "a/b/c"]);
  const without = await edit(whole, ["a/b/c"], null);
  expect((await git(workspace, ["ls-tree", "-r", "-z", "--name-only", without])).split("\0")).toHaveLength(
    NAMES.length,
  );
  expect(without).toBe(box.git(["write-tree"]));
  box.git(["read-tree", "--empty"]);
  expect(await edit(whole, NAMES, null)).toBe(box.git(["write-tree"]));
});
