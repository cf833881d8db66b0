import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openRepository } from "../../src/workspace/changes-since-baseline.ts";
import { editTree } from "../../src/workspace/edit-tree.ts";
import { git } from "../../src/workspace/git.ts";
import { applyWrite, prepareWrite } from "../../src/workspace/live-write.ts";
import { mergeTrees } from "../../src/workspace/merge-trees.ts";
import { checkpointOf } from "../../src/workspace/snapshot.ts";
import { until } from "../support/sandbox.ts";
import { gitSandbox, ODD_NAMES } from "./git-sandbox.ts";

const LINES = "1\n2\n3\n4\n5\n";

async function liveTree(box) {
  const context = await box.begin();
  const { workspace } = await openRepository(context);
  const look = async () => checkpointOf(workspace, (await openRepository(context)).status);
  const prepare = (from, to) => prepareWrite(workspace, from, to, look);
  const apply = (write) => applyWrite(workspace, write, "test", () => {});
  return { workspace, look, prepare, apply, move: async (from, to) => apply(await prepare(from, to)) };
}

test("a merge joins lines and modes, takes what one side changed, and names each kind of conflict", async () => {
  const box = gitSandbox();
  const text = ["both", "same-line", "mode", "edited-deleted", "deleted", "to-folder", "to-file/a", "busy/a", "alike"];
  box.repository({ ...Object.fromEntries(text.map((name) => [name, LINES])), binary: `\0${LINES}`, image: "\0a" });
  box.sh(`
    ln -s a link; ln -s a contested-link; git add -A; git commit -qm Links; git tag base
    sed -i s/1/ours/ both same-line mode edited-deleted binary alike; echo ours > added; echo ours > busy/b
    echo ours > clash; ln -sf ours contested-link; git add -A; git commit -qm Ours; git tag ours
    git checkout -q base
    sed -i s/5/theirs/ both binary; sed -i s/1/theirs/ same-line; sed -i s/1/ours/ alike; chmod +x mode
    rm -r edited-deleted deleted to-folder to-file busy; mkdir to-folder clash; printf '\\0b' > image
    for file in added to-folder/a to-file busy clash/a; do echo theirs > $file; done
    ln -sf b link; ln -sf theirs contested-link; git add -A
    git update-index --add --cacheinfo 160000,${"1".repeat(40)},submodule; git commit -qm Theirs; git tag theirs`);
  const { workspace } = await liveTree(box);
  const { tree, conflicts } = await mergeTrees(workspace, "base", "ours", "theirs");
  expect(conflicts.join(" ")).toBe("added binary busy busy/a clash/a contested-link edited-deleted same-line");
  expect((await git(workspace, ["diff-tree", "-r", "--name-status", "ours", tree])).replace(/\s+/g, " ")).toBe(
    "M both D deleted M image M link M mode A submodule A to-file D to-file/a D to-folder A to-folder/a",
  );
  expect(await git(workspace, ["show", `${tree}:both`])).toBe("ours\n2\n3\n4\ntheirs");
  expect(await git(workspace, ["ls-tree", tree, "mode"])).toBe(
    `100755 blob ${box.git(["rev-parse", "ours:mode"])}\tmode`,
  );
});

test("a write brings back every kind of file, and keeps line ends, permissions, flags and the user's staging", async () => {
  const box = gitSandbox();
  const names = [...ODD_NAMES, "secret", "tool", "assumed", "mine", "lf.bat", "to-folder", "to-file/a", "far/a"];
  box.repository({
    ...Object.fromEntries(names.map((name) => [name, LINES])),
    ".gitattributes": "* text=auto\n*.bat eol=crlf\n*.bin filter=lfs -text\n",
    "windows.txt": "a\r\nb\r\n",
  });
  box.sh(`
    git lfs install --local --skip-repo; head -c 3000 /dev/urandom > untracked.bin; ln -s secret link
    echo latin > "$(printf 'caf\\351')"; chmod 600 secret tool
    git sparse-checkout set --no-cone '/*' '!/far/' 2>/dev/null || git sparse-checkout set '/*' '!/far/'
    git update-index --assume-unchanged assumed; echo staged >> mine; git add mine; echo unstaged >> mine`);
  const everything = () =>
    box.sh(`find . -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | LC_ALL=C sort
      git ls-files -v --stage; git status --porcelain=v2 --branch`);
  const [{ look, move }, atStart] = [await liveTree(box), everything()];
  const start = await look();
  for (const name of ODD_NAMES) rmSync(join(box.project, name));
  box.sh(`
    for file in secret assumed lf.bat caf* untracked.bin; do echo more >> "$file"; done; printf 'c\\r\\n' >> windows.txt
    printf 'new\\r\\n' > private.txt; chmod 600 private.txt
    chmod u+x tool; ln -sf tool link; rm -r to-folder to-file; mkdir -p to-folder/deep; touch to-folder/deep/a to-file
    git update-index --no-assume-unchanged assumed; git add assumed to-f* secret; git update-index --assume-unchanged assumed
    git update-index --cacheinfo 100644,$(echo far | git hash-object -w --stdin),far/a; git update-index --skip-worktree far/a
    git commit -qm Work`);
  const [end, atEnd] = [await look(), everything()];
  await move(end, start);
  expect(everything()).toBe(atStart);
  await move(start, end);
  expect(everything()).toBe(atEnd);
  expect(box.sh("git fsck --no-dangling 2>&1")).toBe("");
});

test("a write waits for another program's lock, and touches nothing if its plan is out of date", async () => {
  const box = gitSandbox();
  box.repository({ a: "a\n", b: "b\n", c: "c\n" });
  const { workspace, look, prepare, apply, move } = await liveTree(box);
  const start = await look();
  box.sh("echo run >> a; git rm -q c; git commit -qam Work");
  const end = await look();
  const expectRefusal = async (writing, code, path) => {
    await expect(writing).rejects.toMatchObject({ code, message: expect.stringContaining(`\n  ${path}\n`) });
    expect(box.git(["log", "--format=%s"])).toContain("Work");
    expect(box.exists(".git/index.lock")).toBe(false);
  };

  const lost = await editTree(workspace, end.tree, new Map([["b", `100644 ${"1".repeat(40)}`]]));
  await expect(move(end, { ...end, tree: lost })).rejects.toThrow("this machine lacks the run's copy of: b\n");
  const beforeEdit = await prepare(end, start);
  box.write("a", "typed\n");
  await expectRefusal(apply(beforeEdit), "tree-changed", "a");
  await expectRefusal(move(end, start), "tree-changed", "a");
  expect([box.read("a"), box.exists("c")]).toEqual(["typed\n", false]);
  box.sh("git checkout a; echo c > .git/info/exclude; echo ignored > c");
  await expectRefusal(move(end, start), "in-the-way", "c");
  box.sh("rm c .git/info/exclude");
  const beforeCommit = await prepare(end, start);
  box.sh("git commit -q --allow-empty -m Backup");
  await expectRefusal(apply(beforeCommit), "tree-changed", "HEAD");

  box.sh("git reset -q --soft HEAD~; echo typed >> b");
  const [write, { ino }] = [await prepare(end, start), statSync(join(box.project, "b"))];
  box.write(".git/index.lock", "");
  const writing = apply(write);
  await until(() => box.exists(join(write.scratch, "lock")));
  expect([box.read(".git/index.lock"), box.read("a")]).toEqual(["", "a\nrun\n"]);
  rmSync(join(box.project, ".git/index.lock"));
  await writing;
  expect([box.git(["status", "--short"]), box.git(["rev-parse", "HEAD"])]).toEqual([" M b", start.head]);
  expect(statSync(join(box.project, "b")).ino).toBe(ino);
});
