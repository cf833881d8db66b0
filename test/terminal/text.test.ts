import { appendFileSync } from "node:fs";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { LogReader } from "../../src/terminal/attempt-log-reader.ts";
import { cut, cutStart, wrap } from "../../src/terminal/width.ts";
import { sandbox } from "../support/sandbox.ts";

const SEEDED = { seed: 6, numRuns: 200 };

test("a log reads the same wherever its writes were split", () => {
  const box = sandbox();
  const parts = [
    ["word ", "word "],
    ["中文🙂", "中文🙂"],
    ["\r\n", "\n"],
    ["50%\r99%", "50%\n99%"],
    ["\u001b[1;31m", ""],
    ["\u001b(B", ""],
    ["\u001b]0;title\u0007", ""],
    [`\u001b]52;c;${"QUJD".repeat(50)}\u001b\\`, ""],
    ["\u009b", ""],
  ];
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...parts)), sizes, (chosen, sizes) => {
      const [file, bytes] = [box.write("log", ""), Buffer.from(chosen.map(([raw]) => raw).join(""))];
      const reader = new LogReader(file);
      let read = "";
      for (let [at, turn] = [0, 0]; at < bytes.length; at += sizes[turn++ % sizes.length]) {
        appendFileSync(file, bytes.subarray(at, at + sizes[turn % sizes.length]));
        read += [...reader.read()].join("");
      }
      expect(read).toBe(chosen.map(([, clean]) => clean).join(""));
    }),
    SEEDED,
  );
});

test("text that is cut or wrapped fits its width, and wrapping loses nothing", () => {
  const bits = fc.constantFrom(
    "a",
    "word",
    " ",
    "  ",
    "修复",
    "，",
    "。",
    "👨‍👩‍👧",
    "é",
    "/a/very/long/path/to/a/file.ts",
  );
  const texts = fc.array(bits, { size: "medium" }).map((each) => each.join(""));
  fc.assert(
    fc.property(texts, fc.integer({ min: 2, max: 40 }), (text, width) => {
      const lines = wrap(text, width);
      for (const line of [...lines, cut(text, width), cutStart(text, width)])
        expect(stringWidth(line)).toBeLessThanOrEqual(width);
      expect(lines.join("").replaceAll(" ", "")).toBe(text.replaceAll(" ", ""));
    }),
    SEEDED,
  );
});
