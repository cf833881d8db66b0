import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ROOT, sandbox } from "../support/sandbox.ts";

export const FORMAT_1 = join(ROOT, "test/data/format-1");
export const FORMAT_2 = join(ROOT, "test/data/format-2");

export const folderOf = (path) => join(dirname(path), ".wfe", basename(path, ".json"));
export const journalOf = (path) => join(folderOf(path), "journal.jsonl");

/** Copies a stored run into the sandbox. It gets a name of its own, since processes are found by their run's name. */
export function restoreRun(box, folder, state) {
  const source = join(
    folder,
    readdirSync(folder).find((name) => name.startsWith(`run_${state}_`)),
  );
  const path = box.write(join(box.home, `workflows/runs/run_${randomUUID()}.json`), box.read(source));
  cpSync(folderOf(source), folderOf(path), { recursive: true });
  return path;
}

/** Makes the sandbox's `<home>` the repository in which the folder's runs were recorded, with these uncommitted files. */
export function restoreRepository(box, folder, files) {
  box.git(["init"], box.home);
  const input = box.read(join(folder, "repository.fast-export"));
  execFileSync("git", ["fast-import", "--quiet"], { cwd: box.home, env: box.env, input });
  box.git(["reset", "--hard"], box.home);
  for (const [name, text] of Object.entries(files)) box.write(join(box.home, name), text);
}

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
