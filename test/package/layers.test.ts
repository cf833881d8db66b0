import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";

function check(files) {
  const box = sandbox();
  for (const [file, text] of Object.entries(files)) box.write(join("src", file), text);
  return spawnSync(process.execPath, [join(ROOT, "scripts/check-layers.mjs")], { cwd: box.project, encoding: "utf8" });
}

test.each([
  [{ "store/a.ts": 'import { x } from "../runs/x.ts";' }, "store may not import ../runs/x.ts"],
  [{ "store/a.ts": 'import {\n  x,\n} from "../template/x.ts";' }, "store may not import ../template/x.ts"],
  [{ "steps/a.ts": 'await import("../cli/x.ts");' }, "steps may not import ../cli/x.ts"],
  [{ "core/a.ts": 'import { x } from "node:fs";' }, "core may not import node:fs"],
  [{ "core/a.ts": "const at = Date.now();" }, "core may not use Date.now"],
  [{ "attic/a.ts": "" }, "is in no layer"],
  [{ "drivers/local/a.ts": 'import { x } from "../session/x.ts";' }, "drivers/local may not import ../session/x.ts"],
  [{ "mcp/a.ts": 'import { x } from "../drivers/local/x.ts";' }, "mcp may not import ../drivers/local/x.ts"],
  [{ "cli/a.ts": 'await import("../drivers/temporal/x.ts");' }, "cli may not import ../drivers/temporal/x.ts"],
  [{ "web/a.ts": "if (run.authority) x();" }, "web may not use .authority"],
  [{ "web/a.ts": "const { id, authority } = run;" }, "web may not use , authority"],
  [
    { "store/a.ts": 'import type { B } from "./b.ts";', "store/b.ts": 'await import("./a.ts");' },
    "store/a.ts → store/b.ts → store/a.ts",
  ],
  [{ "store/a.ts": "interface Row {}", "web/b.ts": "export type Row = 1;" }, "Row is also declared in store/a.ts"],
])("the layer check refuses %j", (files, fault) => {
  expect(check(files)).toMatchObject({ status: 1, stdout: expect.stringContaining(fault) });
});

test("the layer check passes imports that go down, and two paths to one file", () => {
  const files = {
    "cli/a.ts": 'import "./b.ts";\nimport "./c.ts";',
    "cli/b.ts": 'import "./c.ts";',
    "cli/c.ts": 'import "../runs/x.ts";',
    "runs/x.ts": 'import "../drivers/local/x.ts";\nrun.authority;',
  };
  expect(check(files).status).toBe(0);
});

test("every file that ARCHITECTURE.md names exists", () => {
  const named = readFileSync(join(ROOT, "ARCHITECTURE.md"), "utf8").match(/(?<=`)[\w/-]+\/[\w.-]+\.(?:ts|mjs)(?=`)/g);
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((path) => !existsSync(join(ROOT, "src", path)) && !existsSync(join(ROOT, path)))).toEqual([]);
});
