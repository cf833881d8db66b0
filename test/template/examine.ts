import { examineTemplate } from "../../src/template/load.ts";

/** Loads a text in which ‹ stands where a fault must point. `place` is that line and column. */
export async function examine(marked, path = "/nowhere/t.yaml") {
  const lines = marked.slice(0, marked.indexOf("‹")).split("\n");
  const { workflow, faults } = await examineTemplate(marked.replace("‹", ""), path, {
    home: "/nowhere",
    cwd: "/nowhere",
  });
  const shown = faults.map(
    ({ line, column, severity, what, cure }) => `${line}:${column} ${severity}: ${what.en} → ${cure.en}`,
  );
  return { workflow, faults: shown, place: `${lines.length}:${lines.at(-1).length + 1}` };
}
