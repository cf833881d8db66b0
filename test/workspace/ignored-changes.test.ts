import { expect, test } from "vitest";
import { editedDependencies, ignoredPathsOf } from "../../src/changes/ignored-changes.ts";
import { repositoryAt } from "../../src/workspace/find-repository.ts";
import { openWorkspace } from "../../src/workspace/run-objects.ts";
import { markTreePrepared } from "../../src/workspace/tree-start.ts";
import { gitSandbox } from "./git-sandbox.ts";

const NPM = "npm install --offline --no-audit --no-fund --no-update-notifier";

test("edits to installed packages and undeclared packages are found, and npm's own work and a tree's copy are not", async () => {
  const box = gitSandbox();
  box.repository({
    ".gitignore": "node_modules/\n*.log\n",
    "package.json": '{ "name": "shop", "workspaces": ["cart"] }',
    "cart/package.json": '{ "name": "cart", "version": "1.0.0" }',
    "old.log": "",
  });
  for (const name of ["old", "saved", "unsaved"]) {
    box.write(`../${name}/package/package.json`, JSON.stringify({ name, version: "1.0.0", bin: "index.js" }));
    box.write(`../${name}/package/index.js`, "#!/usr/bin/env node\n");
    box.sh(`tar -czf ../${name}.tgz -C ../${name} package`);
  }
  box.sh(`${NPM} ../old.tgz`);
  const folders = await box.begin();
  const workspace = openWorkspace(repositoryAt(box.project), folders);

  box.sh(`${NPM} ../saved.tgz; mkdir node_modules/.vite; touch node_modules/.vite/results.json new.log`);
  expect(await editedDependencies(workspace)).toEqual([]);
  expect(await ignoredPathsOf(workspace)).toMatchObject({
    added: ["new.log"],
    fromStart: ["node_modules/", "old.log"],
  });

  box.sh(`echo >> node_modules/old/index.js; ${NPM} --no-save ../unsaved.tgz`);
  box.sh(
    "echo >> node_modules/saved/index.js; touch -t 200001010000 node_modules/saved/index.js; touch node_modules/.bin/jest",
  );
  expect(await editedDependencies(workspace)).toEqual([
    "node_modules/.bin/jest",
    "node_modules/old/index.js",
    "node_modules/saved/index.js",
    "node_modules/unsaved/",
  ]);

  box.sh("cp -R . ../tree");
  const root = `${box.project}/../tree`;
  markTreePrepared(root);
  const tree = openWorkspace(repositoryAt(root), folders);
  expect((await ignoredPathsOf(tree)).added).toEqual([]);
  expect(await editedDependencies(tree)).toEqual([]);
});
