// Checks the structure of src/. It fails where
// - a module imports from its own layer or one above, or files import each other in a circle;
// - the core imports anything, or reads the clock or the environment;
// - a front end imports a driver, or reads which backend a run has;
// - a type name is declared twice.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const FRONT_ENDS = ["terminal", "web", "mcp", "library", "claude-code"];
/** From the bottom up. */
const LAYERS = [
  ["core"],
  ["messages"],
  ["process", "files"],
  ["secrets"],
  ["yaml", "expressions"],
  ["template", "settings", "store", "workspace"],
  ["changes"],
  ["providers", "brief"],
  ["steps"],
  ["views"],
  ["drivers/common"],
  ["drivers/local", "drivers/session", "drivers/temporal", "authoring"],
  ["runs"],
  FRONT_ENDS,
  ["cli"],
];
const IMPURE = /\b(?:Date\.now|new Date\(\)|Math\.random|process\.(?:env|pid|cwd)|setTimeout|console\.)/;
/** A run stores its backend under the key `authority`. */
const ASKS_BACKEND = /\.authority\b|[{,] authority[,: ]|\bbackendOf\(/;
const IMPORT = /(?:^import |^(?:import|export|\}) .*from |\bimport\(|\brequire\()"([^"]+)"/gm;
const TYPE = /^(?:export )?(?:declare )?(?:abstract )?(?:interface|type|class) (\w+)/gm;

const source = process.argv[2] ?? "src";
const files = readdirSync(source, { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .sort();
const texts = new Map(files.map((file) => [file, readFileSync(join(source, file), "utf8")]));

const matches = (file, pattern) => [...texts.get(file).matchAll(pattern)].map(([, name]) => name);
const resolved = (file, target) => (target.startsWith(".") ? join(dirname(file), target) : undefined);
const moduleOf = (file) => file.split("/", file.startsWith("drivers/") ? 2 : 1).join("/");
const layerOf = (module) => LAYERS.findIndex((modules) => modules.includes(module));
const isFrontEnd = (module) => layerOf(module) >= LAYERS.indexOf(FRONT_ENDS);

function mayImport(module, file) {
  if (file === undefined) return module !== "core";
  if (isFrontEnd(module) && file.startsWith("drivers/")) return false;
  return moduleOf(file) === module || layerOf(moduleOf(file)) < layerOf(module);
}

function layerFaults(file) {
  const module = moduleOf(file);
  if (layerOf(module) < 0) return [`its module "${module}" is in no layer`];
  const forbidden = module === "core" ? IMPURE : isFrontEnd(module) ? ASKS_BACKEND : undefined;
  const [used] = forbidden?.exec(texts.get(file)) ?? [];
  const imports = matches(file, IMPORT).filter((target) => !mayImport(module, resolved(file, target)));
  return [
    ...(used ? [`${module} may not use ${used}`] : []),
    ...imports.map((target) => `${module} may not import ${target}`),
  ];
}

const visited = new Set();

/** Imports of types and lazy imports count too. Circles between modules already break the layers. */
function circlesFrom(file, path = []) {
  if (path.includes(file))
    return [`leads to a circle of imports: ${[...path.slice(path.indexOf(file)), file].join(" → ")}`];
  if (visited.has(file)) return [];
  visited.add(file);
  return [...new Set(matches(file, IMPORT).map((target) => resolved(file, target)))]
    .filter((other) => texts.has(other) && moduleOf(other) === moduleOf(file))
    .flatMap((other) => circlesFrom(other, [...path, file]));
}

const declaredIn = new Map();

function repeatedTypes(file) {
  return matches(file, TYPE).flatMap((name) => {
    // The package's own types must declare the one class that it exports.
    if (file === "library/api.d.ts" && name === "WfeError") return [];
    if (declaredIn.has(name)) return `the type ${name} is also declared in ${declaredIn.get(name)}`;
    declaredIn.set(name, file);
    return [];
  });
}

const faults = files.flatMap((file) =>
  [...layerFaults(file), ...circlesFrom(file), ...repeatedTypes(file)].map(
    (fault) => `${join(source, file)}: ${fault}`,
  ),
);
console.log(faults.length ? faults.join("\n") : `The layers hold in ${files.length} files.`);
process.exit(faults.length ? 1 : 0);
