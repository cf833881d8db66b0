// test/data/released-install holds a user's home folder before and after the `wfe install` of release 0.1.0.
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hashOf } from "../../src/claude-code/setup/manifest.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { filesIn } from "./user-files.ts";

/** Lays the files into a sandbox, with its paths, and so with other hashes in the ledger for the files that hold paths. */
function restore(box, name) {
  const files = Object.entries(JSON.parse(readFileSync(join(ROOT, "test/data/released-install", name), "utf8")));
  const moved = (text) =>
    text
      .replaceAll("/tmp/released/user", box.userHome)
      .replaceAll("/tmp/released/lib/workflow-engine", ROOT)
      .replaceAll("/tmp/released/bin/node", process.execPath);
  const rehashed = (ledger) =>
    files.reduce(
      (all, [, { text }]) => all.replace(hashOf(Buffer.from(text)), hashOf(Buffer.from(moved(text)))),
      ledger,
    );
  for (const [path, { mode, text }] of files)
    chmodSync(box.write(join(box.userHome, path), rehashed(moved(text))), mode);
  return box;
}

const beforeTheRelease = () => filesIn(restore(sandbox(), "before.json").userHome);

/** What doctor has against the integration. It also misses `claude`, which is not on this PATH. */
async function troubles(box) {
  const { checks } = JSON.parse((await box.wfe(["doctor", "--json"], { env: { WFE_LANG: "en" } })).stdout);
  return checks.filter(({ check, level }) => level !== "ok" && check !== "claude");
}

test("doctor asks for wfe install, which gives what a new installation has, and uninstall gives back what was there first", async () => {
  const box = restore(sandbox(), "after.json");
  const found = await troubles(box);
  expect(found.find(({ check }) => check === "skill").message).toContain("another version");
  expect(new Set(found.map(({ cure }) => cure))).toEqual(new Set(["Run: wfe install"]));

  const { changes } = await box.json(["install", "--statusline", "--allow-home", "--json"]);

  expect(changes.filter(({ backup }) => backup)).toEqual([]);
  expect(await troubles(box)).toEqual([]);
  const fresh = restore(sandbox(), "before.json");
  await fresh.json(["install", "--statusline", "--allow-home", "--json"]);
  const readIn = ({ userHome, read }, path) => read(join(userHome, ".claude", path)).replaceAll(userHome, "~");
  for (const path of ["skills/workflow-engine/SKILL.md", "skills/workflow-engine/scripts/wfe", "agents/wfe-reader.md"])
    expect(readIn(box, path)).toBe(readIn(fresh, path));
  expect(JSON.parse(readIn(box, "settings.json"))).toEqual(JSON.parse(readIn(fresh, "settings.json")));

  await box.json(["uninstall", "--json"]);
  expect(filesIn(box.userHome)).toEqual(beforeTheRelease());
});

test("the release's installation can be undone without an upgrade", async () => {
  const box = restore(sandbox(), "after.json");
  await box.json(["uninstall", "--json"]);
  expect(filesIn(box.userHome)).toEqual(beforeTheRelease());
});

test("what the user has put into the settings since the release outlives an upgrade and uninstall", async () => {
  const box = restore(sandbox(), "after.json");
  const settings = join(box.userHome, ".claude/settings.json");
  const edit = (text) => text.replace('"opus"', '"haiku"');
  box.write(settings, edit(box.read(settings)));

  await box.json(["install", "--statusline", "--allow-home", "--json"]);
  await box.json(["uninstall", "--json"]);

  const first = restore(sandbox(), "before.json");
  expect(box.read(settings)).toBe(edit(first.read(join(first.userHome, ".claude/settings.json"))));
});
