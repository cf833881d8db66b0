// What it takes to script thesis-chain, which compiles with the real latexmk.
import { spawnSync } from "node:child_process";
import { dirname } from "node:path";

export const latexmk = spawnSync("sh", ["-c", "command -v latexmk"], { encoding: "utf8" }).stdout.trim();
export const skip = !latexmk && !process.env.CI;
if (skip) console.warn("latexmk is not installed, so the tests that compile a thesis are skipped.");

export const PATH = [dirname(process.execPath), "/usr/bin", "/bin", dirname(latexmk)].join(":");
export const document = (kind, body) => `\\documentclass{${kind}}\n\\begin{document}\n${body}\n\\end{document}\n`;

/** The scratch folder is known only from the brief, as it is to a model. */
export const SCRATCH = `"$(sed -n 's|.*[\`"]\\(/[^\`"]*\\)/build[\`"].*|\\1|p' "$BRIEF" | head -n 1)"`;
export const exports = (name, folder = ".") => ({ sh: `cp ${SCRATCH}/build/'${name}' '${folder}'` });
