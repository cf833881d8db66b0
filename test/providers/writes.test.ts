// An edit outside `writes` is refused before it happens.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { editRefusal } from "../../src/providers/edit-limits.ts";
import { ACP_ADAPTER, claudeTurn, toolResultsOf, withClaude } from "../support/agent-clis.ts";
import { sandbox } from "../support/sandbox.ts";
import { oneCall } from "./one-call.ts";

test("an edit is judged by the file that it would reach", () => {
  const box = sandbox();
  box.write("src/deep/code.js", "");
  box.write("docs/page.md", "");
  symlinkSync("../src/deep", join(box.project, "docs/code"));
  symlinkSync("../src/new.js", join(box.project, "docs/dangling.md"));
  symlinkSync(box.project, join(box.root, "alias"));
  const [root, scratch] = [join(box.root, "alias"), join(box.project, "runs/scratch")];
  const writes = { root, limits: [["docs/"]], scratch, toPutBack: ["src/touched.js"] };
  const isRefused = (path) => editRefusal(writes, [path], join(box.project, "docs")) !== undefined;
  const allowed = ["new/page.md", ".", "../../elsewhere.js", join(scratch, "plan"), "../src/touched.js"];
  const refused = [
    "../src/a.js",
    "code/code.js",
    "code/../a.js",
    "dangling.md",
    join(root, "a"),
    "../.git/info/exclude",
  ];
  expect([...allowed, ...refused].filter(isRefused)).toEqual(refused);
});

test("a retry may put back with its edit tools what a command has changed outside writes", async () => {
  const box = sandbox();
  box.repository({ "app/code.js": "old\n" });
  box.template("job", "steps: [{ id: docs, writes: [docs/], prompt_template: Write., retry: { max_attempts: 2 } }]");
  const done = claudeTurn.report("completed", "done");
  const putBack = [claudeTurn.tool("Read", { file_path: "code.js" }), claudeTurn.write("code.js", "old\n")];
  const model = await withClaude(box, [
    { prompt: "This is a repeat", turns: [...putBack, claudeTurn.write("new.js", "x"), done] },
    { turns: [claudeTurn.bash("echo new > code.js"), done] },
  ]);
  const { status, stderr } = await box.wfe(["run", "job", "--worktree"], { cwd: join(box.project, "app") });
  expect(status, stderr).toBe(0);
  expect(toolResultsOf(model.requests.at(-1)).at(-1)).toMatch(/^app\/new\.js is outside .*worktrees.*`docs\/`/);
});

test.each([
  ["claude", "claude", claudeTurn.report],
  ["an ACP agent", ACP_ADAPTER, claudeTurn.answer],
])("%s is refused an edit outside writes, which then is not held against it", async (_name, provider, report) => {
  const box = sandbox();
  const [code, page] = ["code.js", "page.md"].map((name) => join(box.project, name));
  await withClaude(box, [
    { turns: [...[code, page].map((path) => claudeTurn.write(path, "x")), report("failed", "No")] },
  ]);
  const writes = { root: box.project, limits: [["*.md"]], scratch: box.home, toPutBack: [] };
  const { result, tools } = await oneCall(box, provider, { access: "edit", allow: ["Edit", "Write"], writes });
  expect([box.exists(code), box.exists(page), tools.edited]).toEqual([false, true, ["page.md"]]);
  expect(result.text).toContain("code.js (it is outside the step's `writes`)");
});
