// A user's desk: a project and a vault, both git repositories with unrelated work in them, and a scripted agent.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { sandbox } from "../support/sandbox.ts";

export const LANGUAGES = ["en", "zh"];

const OWN_FILES = ["own-modified.txt", "own-staged.txt", "own-untracked.txt"];

/** The turn of an agent that commits these paths by itself, and no others. */
export function commits(...paths) {
  const words = paths.map((path) => `'${path}'`).join(" ");
  return { sh: `git add -- ${words}; git commit -m 'The run' -- ${words}` };
}

export const rejects = (summary) => ({ outcome: "rejected", summary });

/** `files` are committed in the project. With `git: false`, neither folder is a repository. */
export function desk({ language = "en", files = {}, git = true, env = {} } = {}) {
  const box = sandbox({ WFE_LANG: language, ...env });
  const folder = join(box.root, "agent");
  const repositories = git ? [box.project, box.home] : [];
  box.settings({
    provider: "scripted",
    providers: { scripted: { command: [process.execPath, join(__dirname, "agent.mjs"), folder] } },
  });
  for (const [path, text] of Object.entries(files)) box.write(path, text);
  for (const repository of repositories) {
    box.repository({ "own-modified.txt": "old\n", "own-staged.txt": "old\n" }, repository);
    for (const name of OWN_FILES) box.write(join(repository, name), "the user's work\n");
    box.git(["add", "own-staged.txt"], repository);
  }
  const ownWork = () =>
    repositories.map((repository) => [
      box.git(["status", "--porcelain", "--", ...OWN_FILES], repository),
      ...OWN_FILES.map((name) => box.read(join(repository, name))),
    ]);
  const ownWorkAtFirst = ownWork();
  const lines = (text) => text.split("\n").filter(Boolean);

  /** Gives what `--json` printed, with `exit`, and `said` to explain a surprise. */
  async function drive(args) {
    const { status, stdout, stderr } = await box.wfe([...args, "--json"]);
    expect(stdout, stderr).toMatch(/^\{/);
    return { ...JSON.parse(stdout), exit: status, said: `${stderr}\n${stdout}` };
  }

  return {
    ...box,
    drive,
    /** Plays the next turn of a step as its subagent would, and gives the report. */
    play(script, step, brief, cwd) {
      box.write(join(folder, "script.json"), JSON.stringify(script));
      const options = { cwd, input: brief, env: { ...box.env, WFE_STEP: step } };
      return JSON.parse(execFileSync(process.execPath, [join(__dirname, "agent.mjs"), folder], options));
    },
    /** Runs a template from the project's folder, with the agent playing `script` (see agent.mjs). */
    run(template, inputs, script = {}) {
      box.write(join(folder, "script.json"), JSON.stringify(script));
      return drive(["run", template, ...Object.entries(inputs).map(([name, value]) => `${name}=${value}`)]);
    },
    /** Every brief that a step was given, in order. */
    briefs(step) {
      const file = (turn) => join(folder, `${encodeURIComponent(step)}.${turn}.md`);
      const briefs = [];
      while (box.exists(file(briefs.length))) briefs.push(box.read(file(briefs.length)));
      return briefs;
    },
    /** The files in all commits after the first. */
    committed(repository = box.project) {
      const first = box.git(["rev-list", "--max-parents=0", "HEAD"], repository);
      return lines(box.git(["-c", "core.quotePath=false", "diff", "--name-only", first, "HEAD"], repository));
    },
    /** The files that are changed or new, ignored ones too, apart from the user's own and the runs. */
    uncommitted(repository = box.project) {
      const status = ["-c", "core.quotePath=false", "status", "--porcelain", "-uall", "--ignored"];
      return lines(box.git([...status, "--", ":!own-*", ":!workflows/runs"], repository)).map((line) => line.slice(3));
    },
    expectOwnWorkUntouched: () => expect(ownWork()).toEqual(ownWorkAtFirst),
  };
}
