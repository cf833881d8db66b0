// Every bundled chain, run to its end in both languages. thesis-chain, feature-chain and issue-chain have files of their own.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT } from "../support/sandbox.ts";
import { desk, LANGUAGES } from "./desk.ts";
import { FILES, FINDING, MESSAGE, STORIES } from "./stories.ts";

/** The quoted paths and git commands that would lead astray an agent whose shell is in another project. */
const relativeIn = (brief, vault) =>
  (brief.match(/(?<=`)(?:git [^`]*|[\w.]+\/[^`]*|[A-Z]+\.md)(?=`)/g) ?? []).filter(
    (text) => !text.startsWith(`git -C "${vault}"`),
  );

describe.each(LANGUAGES)("in %s, started in a project, with unrelated work there and in the vault", (language) => {
  test.each(Object.keys(STORIES))("%s runs to its end", async (name) => {
    const box = desk({ language, files: FILES });
    const story = STORIES[name](box.home);

    const run = await box.run(name, story.inputs, story.script);

    expect(run.exit, run.said).toBe(0);
    const { cwd: inVault, steps } = parse(readFileSync(join(ROOT, "templates", language, `${name}.yaml`), "utf8"));
    for (const step of steps.filter(({ agent }) => agent)) {
      const briefs = box.briefs(step.id);
      const persona = readFileSync(join(ROOT, "personas", language, step.type, step.agent, "WhoAmI.md"), "utf8");
      expect(run.steps[step.id].status).toBe("completed");
      expect(briefs, step.id).toHaveLength(story.goto?.includes(step.id) ? 2 : 1);
      expect(briefs[0]).toContain(persona.trim());
      expect(briefs[0]).not.toContain("{{");
      if (inVault) expect(relativeIn(briefs[0].replace(persona.trim(), ""), box.home), step.id).toEqual([]);
      for (const text of story.told[step.id] ?? []) expect(briefs.at(-1)).toContain(text);
    }
    if (story.goto) {
      expect(box.briefs(story.goto[1])[1]).toContain(FINDING);
      expect(box.briefs(story.goto[0])[0]).not.toContain("own-modified.txt");
    }
    for (const [folder, left] of [
      [box.project, story.project],
      [box.home, story.vault],
    ]) {
      expect(box.committed(folder)).toEqual(left?.committed ?? []);
      if (left?.committed) expect(box.git(["log", "-1", "--format=%B"], folder)).toBe(MESSAGE);
      expect(box.uncommitted(folder).map((path) => path.replaceAll('"', ""))).toEqual(left?.uncommitted ?? []);
    }
    box.expectOwnWorkUntouched();
  });
});
