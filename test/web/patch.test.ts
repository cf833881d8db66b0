import { expect, test } from "vitest";
import { readPatch } from "../../src/web/page/parse-git-diff.ts";
import { sandbox } from "../support/sandbox.ts";

test("a diff names each file in full, whatever its name holds", () => {
  const box = sandbox();
  box.repository({ "plan b/notes.md": "one\n", "plan b/old.md": "moved\n", 'say "hi"': "two\n" });
  box.write("plan b/notes.md", "three\n");
  box.write('say "hi"', "four\n");
  box.git(["mv", "plan b/old.md", "plan b/new.md"]);
  const names = readPatch(box.git(["diff", "-M", "HEAD"])).files.map(({ name }) => name);
  expect(names).toEqual(["plan b/new.md", "plan b/notes.md", 'say "hi"']);
});
