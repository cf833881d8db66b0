import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";

const NAMES = readdirSync(join(ROOT, "src/cli/commands")).map((file) => basename(file, ".ts"));

test.each(["en", "zh"])("every help fits 80 columns and has an example (%s)", async (language) => {
  const box = sandbox({ WFE_LANG: language });
  for (const name of ["help", ...NAMES]) {
    const { stdout } = await box.wfe([name, "--help"]);
    expect(
      stdout.split("\n").filter((line) => stringWidth(line) > 80),
      name,
    ).toEqual([]);
    if (name !== "help") expect(stdout.split(/^(?:Example|示例)$/m)[1], name).toContain(name);
  }
});
