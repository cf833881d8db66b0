import { basename, dirname, join } from "node:path";
import { ROOT, sandbox } from "../support/sandbox.ts";

export const FORMAT_1 = join(ROOT, "test/data/format-1");

export const folderOf = (path) => join(dirname(path), ".wfe", basename(path, ".json"));
export const journalOf = (path) => join(folderOf(path), "journal.jsonl");

/** Options for `box.wfe` that put it on the disk of test/crash/disk.cjs. */
export const onDisk = (request) => ({
  env: { NODE_OPTIONS: `-r "${join(ROOT, "test/crash/disk.cjs")}"`, TEST_DISK: JSON.stringify(request) },
});

export const CHAIN = `
  steps:
    - { id: a, prompt_template: first }
    - { id: b, prompt_template: second, depends_on: a }
    - { id: c, prompt_template: third, depends_on: b }`;

/** A run of a → b → c in which `a` is completed. */
export async function halfDone() {
  const box = sandbox();
  box.template("t", CHAIN);
  const path = (await box.json(["create", "t"])).run_path;
  const fresh = { runFile: box.read(path), journal: box.read(journalOf(path)) };
  await box.json(["update", path, "a", "completed", "已完成"]);
  const results = async () => Object.values((await box.json(["status", path])).steps).map((step) => step.result);
  return { box, path, fresh, results };
}
