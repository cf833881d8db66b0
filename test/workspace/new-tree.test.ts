import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryAt } from "../../src/workspace/find-repository.ts";
import { makeTree, resetTree } from "../../src/workspace/new-tree.ts";
import { openWorkspace } from "../../src/workspace/run-objects.ts";
import { checkpointOf, readTreeStatus } from "../../src/workspace/snapshot.ts";
import { gitSandbox } from "./git-sandbox.ts";

test("a used tree is reset to what a new one would be, and keeps the copies that are still good", async () => {
  const box = gitSandbox();
  box.repository({ ".gitignore": "node_modules\ndist\n", "a.txt": "a\n", "b.txt": "b\n", "app/c.txt": "c\n" });
  box.sh(`mkdir -p node_modules/x app/node_modules/y dist; echo x > node_modules/x/i.js; echo y > app/node_modules/y/i.js
    touch dist/out; echo staged >> a.txt; git add a.txt; echo more >> a.txt; echo new > 新.txt
    printf '#!/bin/sh\\ntest -e allowed\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`);
  const workspace = openWorkspace(repositoryAt(box.project), await box.begin());
  const state = await checkpointOf(workspace, await readTreeStatus(workspace));
  const LOOK = "git status -sb; git branch; git stash list; git ls-files -v; cat *.txt node_modules/*/i.js";
  const { root, lacks } = await makeTree(workspace, state, join(box.root, "tree"));
  expect([box.sh(LOOK, root), lacks]).toEqual([box.sh(LOOK), ["dist/"]]);
  expect(() => box.sh("git commit -m Refused", root)).toThrow();

  const untouched = () => statSync(join(root, "app/node_modules/y/i.js")).ctimeMs;
  const kept = untouched();
  box.sh(
    `git switch -qc other; git stash -q; git update-index --skip-worktree b.txt; echo hidden > b.txt
    echo edited > node_modules/x/i.js; mkdir dist; touch dist/stale stray .git/index.lock; rm .git/hooks/pre-commit`,
    root,
  );
  await resetTree(workspace, state, root);
  expect([box.sh(LOOK, root), box.exists(join(root, "dist")), untouched()]).toEqual([box.sh(LOOK), false, kept]);
  expect(() => box.sh("git commit -m Refused", root)).toThrow();

  box.sh("mkdir node_modules/z; echo z > node_modules/z/i.js");
  await resetTree(workspace, state, root);
  expect(box.sh(LOOK, root)).toBe(box.sh(LOOK));
  box.sh("echo damaged > .git/index", root);
  await resetTree(workspace, state, root);
  expect(box.sh(LOOK, root)).toBe(box.sh(LOOK));
});
