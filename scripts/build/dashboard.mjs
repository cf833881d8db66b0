import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

const PAGE = "src/web/page";

/** The dashboard's page with all that it needs, and the thread that reads a large folder of runs for it. */
export default async function buildDashboard({ onDemandLibraries }) {
  const { output } = await build({
    input: `${PAGE}/main.tsx`,
    platform: "browser",
    tsconfig: `${PAGE}/tsconfig.json`,
    output: { file: "dist/dashboard/page.js", format: "iife", minify: true },
  });
  const sheets = readdirSync(`${PAGE}/styles`).sort();
  writeFileSync("dist/dashboard/page.css", sheets.map((name) => readFileSync(`${PAGE}/styles/${name}`)).join("\n"));
  copyFileSync(`${PAGE}/icon.svg`, "dist/dashboard/icon.svg");
  await build({
    input: "src/web/cache-warmer.ts",
    platform: "node",
    makeAbsoluteExternalsRelative: false,
    plugins: [onDemandLibraries],
    transform: { target: "node20" },
    output: { file: "dist/first-reading.js", format: "cjs", strict: true },
  });
  return output.flatMap((chunk) => chunk.moduleIds ?? []);
}
