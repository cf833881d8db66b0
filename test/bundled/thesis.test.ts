// thesis-chain with the real latexmk. The scripted compile step only claims success, so the engine has to find out.
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { desk, rejects } from "./desk.ts";
import { document, exports, latexmk, PATH, SCRATCH, skip } from "./latex.ts";

describe.skipIf(skip)("with latexmk", () => {
  test("a broken Chinese thesis ends as a PDF and a commit after one loop", async () => {
    expect(latexmk, "latexmk must be installed where CI is set").not.toBe("");
    const chapter = "论文/chapters/intro.tex";
    const box = desk({
      language: "zh",
      env: { PATH },
      files: { "论文/我的 论文.tex": document("ctexart", "\\include{chapters/intro}"), [chapter]: "\\sectoin{绪论}\n" },
    });
    const script = {
      edit: [
        { write: { [chapter]: "\\sectoin{绪论}\n研究背景。\n" } },
        { write: { [chapter]: "\\section{绪论}\n研究背景。\n" } },
      ],
      export: exports("我的 论文.pdf", "论文"),
    };

    const run = await box.run("thesis-chain", { task: "补写研究背景", main: "论文/我的 论文.tex" }, script);

    expect(run.exit, run.said).toBe(0);
    const [first, second, ...more] = box.briefs("edit");
    expect(more).toEqual([]);
    expect(second).toContain("chapters/intro.tex:1: Undefined control sequence");
    expect(second).toContain("l.1 \\sectoin");
    expect(second.length - first.length).toBeLessThan(1500);
    expect(box.briefs("audit")).toHaveLength(1);
    expect(box.read("论文/我的 论文.pdf")).toMatch(/^%PDF-/);
    expect(box.committed()).toEqual([chapter, "论文/我的 论文.pdf"]);
    expect(box.uncommitted()).toEqual([]);
    box.expectOwnWorkUntouched();
  });

  test("an English one goes back from the compiler and from the auditor, and only the audited PDF is exported", async () => {
    const cites = (text) => `\\pdfoutput=1 ${text} \\cite{a}.\\bibliographystyle{plain}\\bibliography{sources}`;
    const edits = (body) => ({ write: { "main.tex": document("article", body) } });
    const box = desk({
      env: { PATH },
      files: { ...edits("Draft").write, "sources.bib": "@misc{a, title={A}, key={a}}\n", "main.pdf": "stale" },
    });
    const script = {
      edit: [edits(cites("See").replace("{sources}", "{sorces}")), edits(cites("See")), edits(cites("Compare"))],
      // \pdfoutput is unknown to xelatex, the default.
      compile: { sh: `echo pdflatex > ${SCRATCH}/compiler` },
      audit: [rejects("Say compare"), {}],
      export: [{ summary: "main.pdf is there" }, exports("main.pdf")],
    };

    const run = await box.run("thesis-chain", { task: "Cite A" }, script);

    expect(run.exit, run.said).toBe(0);
    expect(box.briefs("edit")[1]).toContain("sorces.bib");
    expect(box.briefs("edit")[2]).toContain("Say compare");
    expect(box.briefs("export")[1]).toContain("is not the PDF that the engine built");
    expect(box.committed()).toEqual(["main.pdf", "main.tex"]);
    expect(box.uncommitted()).toEqual([]);
    box.expectOwnWorkUntouched();
  });
});

test("without latexmk the run pauses, and the editor is not sent back", async () => {
  const box = desk({ files: { "main.tex": document("article", "Draft") } });
  const bin = join(box.root, "bin");
  mkdirSync(bin);
  const programs = new Map(["/bin", "/usr/bin"].flatMap((from) => readdirSync(from).map((name) => [name, from])));
  programs.delete("latexmk");
  for (const [name, from] of programs) symlinkSync(join(from, name), join(bin, name));
  box.env.PATH = bin;

  const run = await box.run("thesis-chain", { task: "Polish it" });

  expect(run.exit, run.said).toBe(3);
  expect(run.said).toContain("latexmk was not found");
  expect(box.briefs("edit")).toHaveLength(1);
});
