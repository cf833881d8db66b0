// Bundles src/ into dist/. CommonJS, because Node starts it a third faster than ES modules, and split at every
// `import()`, so that a command loads only the code and libraries that it uses.
import { chmodSync, existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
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

/**
 * Makes Liquid quicker to load, which `next` needs. Liquid would build two Unicode patterns for `slugify` at once, and
 * start Node's `performance` module for a time limit that we do not set.
 */
const lighterLiquid = {
  name: "lighter-liquid",
  transform(code, id) {
    if (!id.includes("/node_modules/liquidjs/")) return null;
    const edits = [
      [/const rSlugifyDefault = (.*);/, "const rSlugifyDefault = () => $1;"],
      [/'(default|latin)': rSlugifyDefault,/g, "get $1() { return rSlugifyDefault(); },"],
      [/'pretty': (.*),/, "get pretty() { return $1; },"],
      [/global\.performance/, "undefined"],
    ];
    return edits.reduce((text, [pattern, replacement]) => {
      if (text.search(pattern) < 0) throw new Error(`Liquid no longer has ${pattern}: update scripts/build.mjs.`);
      return text.replace(pattern, replacement);
    }, code);
  },
};

/**
 * Paths in src/ that share a chunk: what every command needs, and what every command on a run needs. As some forty chunks,
 * they would take a millisecond longer to load. A group also takes what its modules import. A module that two groups want goes to the first.
 */
const SHARED_CHUNKS = {
  basics: [
    "messages/wfe-error.ts",
    "messages/escape-and-quote.ts",
    "messages/time.ts",
    "files/streams.ts",
    "store/create-run-folders.ts",
    "files/paths.ts",
    "files/hash.ts",
    "files/write.ts",
    "store/paths.ts",
  ],
  runs: [
    "core/",
    "cli/open-run-for-command.ts",
    "cli/argument-and-stdin-readers.ts",
    "runs/manual-steps.ts",
    "views/status-json.ts",
  ],
};

const groups = Object.entries(SHARED_CHUNKS).map(([name, paths], index, all) => {
  const missing = paths.find((path) => !existsSync(`src/${path}`));
  if (missing) throw new Error(`SHARED_CHUNKS in scripts/build.mjs names src/${missing}, which does not exist.`);
  return {
    name,
    priority: all.length - index,
    test: (id) => paths.some((path) => id.startsWith(`${process.cwd()}/src/${path}`)),
  };
});

rmSync("dist", { recursive: true, force: true });
const shared = { platform: "node", transform: { target: "node20" } };
const outputOptions = {
  dir: "dist",
  format: "cjs",
  strict: true,
  entryFileNames: ({ name }) => (name === "library" ? "library.js" : "[name]-[hash].js"),
  chunkFileNames: "[name]-[hash].js",
  // Functions keep their names for stack traces. ASCII alone, since V8 holds such a source in half the bytes.
  minify: { compress: false, mangle: { keepNames: true }, codegen: { removeWhitespace: true, asciiOnly: true } },
};

// The source loads these on demand with `require`. The bundler splits only at `import()`, so they are built apart.
const { output: onDemand } = await build({
  ...shared,
  input: { jschardet: "jschardet", "iconv-lite": "iconv-lite" },
  output: { ...outputOptions, exports: "named" },
});
const onDemandLibraries = {
  name: "on-demand-libraries",
  resolveId(id) {
    const chunk = onDemand.find(({ isEntry, name }) => isEntry && name === id);
    return chunk ? { id: `./${chunk.fileName}`, external: true } : null;
  },
};

const { output } = await build({
  ...shared,
  makeAbsoluteExternalsRelative: false,
  input: { main: "src/cli/main.ts", library: "src/library/library.ts" },
  external: ["fs-native-extensions", /^@temporalio\//],
  resolve: {
    alias: {
      // Their Node builds load `crypto` and `stream`, or read the environment at every token.
      yaml: `${process.cwd()}/node_modules/yaml/browser/index.js`,
      liquidjs: `${process.cwd()}/node_modules/liquidjs/dist/liquid.browser.mjs`,
    },
  },
  plugins: [commandList, lighterLiquid, onDemandLibraries],
  output: { ...outputOptions, dynamicImportInCjs: false, codeSplitting: { groups } },
});
const main = output.find((chunk) => chunk.isEntry && chunk.name === "main").fileName;
await build({
  input: "src/cli/boot.ts",
  ...shared,
  transform: { ...shared.transform, define: { MAIN_CHUNK: JSON.stringify(main) } },
  output: { file: "dist/wfe.js", format: "cjs", strict: true, minify: { compress: false, mangle: false } },
});
const bundled = [...output, ...onDemand].flatMap((chunk) => chunk.moduleIds ?? []);

// Each file of scripts/build/ adds its part to dist/, and may return the modules that it bundled.
for (const file of readdirSync("scripts/build")) {
  bundled.push(...((await (await import(`./build/${file}`)).default({ onDemandLibraries })) ?? []));
}
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", thirdPartyNotices(bundled));
chmodSync("dist/wfe.js", 0o755);
