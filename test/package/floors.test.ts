import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";

test.each([
  ["store/a.ts", 'import { x } from "../engine/x.ts";', "store may not import ../engine/x.ts"],
  ["store/a.ts", 'import {\n  x,\n} from "../template/x.ts";', "store may not import ../template/x.ts"],
  ["steps/a.ts", 'await import("../cli/x.ts");', "steps may not import ../cli/x.ts"],
  ["core/a.ts", 'import { x } from "node:fs";', "core may not import node:fs"],
  ["core/a.ts", "const at = Date.now();", "the core uses Date.now"],
  ["attic/a.ts", "", "is on no floor"],
])("the check of the floors refuses %s with %j", (file, text, fault) => {
  const box = sandbox();
  box.write(join("src", file), text);
  const check = spawnSync(process.execPath, [join(ROOT, "scripts/check-floors.mjs")], {
    cwd: box.project,
    encoding: "utf8",
  });
  expect(check).toMatchObject({ status: 1, stdout: expect.stringContaining(fault) });
});
