// Bundles src/ into dist/. CommonJS, because Node starts it a third faster than ES modules, and split at every
// `import()`, so that a command loads only the code and libraries that it uses.
import { chmodSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { thirdPartyNotices } from "./third-party-notices.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** Makes each file of src/cli/commands/ a command of that name. */
const commandList = {
  name: "command-list",
  resolveId: (id) => (id === "virtual:commands" ? "\0commands" : null),
  load(id) {
    if (id !== "\0commands") return null;
    const rows = readdirSync("src/cli/commands").map((file) => {
      const path = `${process.cwd()}/src/cli/commands/${file}`;
      return `[${JSON.stringify(basename(file, ".ts"))}, () => import(${JSON.stringify(path)})]`;
    });
    return `export const commands = new Map([${rows.join(",")}]);`;
  },
};

rmSync("dist", { recursive: true, force: true });
const { output } = await build({
  input: { wfe: "src/cli/main.ts", library: "src/library/library.ts" },
  platform: "node",
  external: ["fs-native-extensions", /^@temporalio\//],
  // Its Node build reads the environment at every token, and cannot be trimmed to what we use.
  resolve: { alias: { yaml: `${process.cwd()}/node_modules/yaml/browser/index.js` } },
  plugins: [commandList],
  transform: { target: "node20" },
  output: { dir: "dist", format: "cjs", chunkFileNames: "[name]-[hash].js", dynamicImportInCjs: false, strict: true },
});
const bundled = output.flatMap((chunk) => chunk.moduleIds ?? []);

// Each file of scripts/build/ adds its part to dist/, and may return the modules that it bundled.
for (const file of readdirSync("scripts/build")) {
  bundled.push(...((await (await import(`./build/${file}`)).default()) ?? []));
}
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", thirdPartyNotices(bundled));
chmodSync("dist/wfe.js", 0o755);
