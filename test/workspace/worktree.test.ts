import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addWorktree, removeWorktree, restoreWorktree } from "../../src/workspace/worktree.ts";
import { gitSandbox } from "./git-sandbox.ts";

test("runs of one name that start at once each get a branch and a tree, from the same subfolder", async () => {
  const box = gitSandbox();
  box.repository({ "a.txt": "a\n" });
  box.sh("echo user >> a.txt; mkdir sub; echo user > sub/draft.txt");
  const trees = await Promise.all([1, 2, 3].map(() => addWorktree(join(box.project, "sub"), "run_修复 a..b~1.lock")));
  const name = "wfe/run_修复-a-b-1-lock";
  expect(trees.map(({ branch }) => branch).sort()).toEqual([name, `${name}-2`, `${name}-3`]);
  for (const { cwd, root, branch } of trees) {
    expect(cwd).toBe(join(root, "sub"));
    expect(box.git(["status", "--short", "--branch"], cwd)).toBe(`## ${branch}`);
  }
  expect(box.git(["status", "--short", "--branch"])).toBe("## main\n M a.txt\n?? sub/");
  expect(await Promise.all(trees.map((tree) => removeWorktree(tree)))).toEqual([true, true, true]);
});

test("a home folder that is kept in git does not see the tree", async () => {
  const box = gitSandbox();
  box.repository({ "a.txt": "a\n" }, box.userHome);
  await addWorktree(box.home, "run");
  expect(box.git(["status", "--short"], box.userHome)).toBe("");
});

test("a deleted tree comes back from its branch, and a deleted branch is named", async () => {
  const box = gitSandbox();
  box.repository();
  const tree = await addWorktree(box.project, "run");
  box.sh("echo fix > fix.txt; git add -A; git commit -qm Fix; echo open > open.txt", tree.root);
  await restoreWorktree(tree);
  expect(box.read(join(tree.root, "open.txt"))).toBe("open\n");
  rmSync(tree.root, { recursive: true });
  await restoreWorktree(tree);
  expect(box.read(join(tree.root, "fix.txt"))).toBe("fix\n");
  expect(await removeWorktree(tree)).toBe(true);
  expect(await removeWorktree(tree)).toBe(true);
  box.git(["branch", "-D", tree.branch]);
  await expect(restoreWorktree(tree)).rejects.toMatchObject({ code: "worktree-gone" });
});

test.each([
  ["a changed file", "echo more >> README.md"],
  ["an untracked file that git is told not to show", "git config status.showUntrackedFiles no; echo x > new.txt"],
  ["a commit on no branch", "git checkout -q --detach; git commit -q --allow-empty -m Loose"],
])("a tree with %s is never removed", async (_, script) => {
  const box = gitSandbox();
  box.repository();
  const tree = await addWorktree(box.project, "run");
  box.sh(script, tree.root);
  expect(await removeWorktree(tree)).toBe(false);
  expect(box.exists(join(tree.root, "README.md"))).toBe(true);
});

test("a worktree needs a repository with a commit", async () => {
  const box = gitSandbox();
  await expect(addWorktree(box.project, "run")).rejects.toMatchObject({ code: "no-commit" });
  box.git(["init"]);
  await expect(addWorktree(box.project, "run")).rejects.toMatchObject({ code: "no-commit" });
});
