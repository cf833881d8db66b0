// Fails where a room of src/ imports from its own floor or one above, or where the core imports anything.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const FLOORS = [
  ["core"],
  ["messages"],
  ["process", "files"],
  ["template", "store", "workspace"],
  ["providers", "brief"],
  ["steps"],
  ["engine"],
  ["temporal", "authoring"],
  ["claude-code", "mcp", "web", "terminal", "library"],
  ["cli"],
];
const IMPURE = /\b(?:Date\.now|new Date\(\)|Math\.random|process\.(?:env|pid|cwd)|setTimeout|console\.)/;

const source = process.argv[2] ?? "src";
const floorOf = (room) => FLOORS.findIndex((rooms) => rooms.includes(room));

function faultsOf(file) {
  const [room] = file.split(sep);
  if (floorOf(room) < 0) return [`its room "${room}" is on no floor`];
  const text = readFileSync(join(source, file), "utf8");
  const faults = room === "core" && IMPURE.test(text) ? [`the core uses ${IMPURE.exec(text)[0]}`] : [];
  for (const [, target] of text.matchAll(
    /(?:^import |^(?:import|export|\}) .*from |\bimport\(|\brequire\()"([^"]+)"/gm,
  )) {
    const [other] = target.startsWith(".") ? relative(source, join(source, dirname(file), target)).split(sep) : [];
    const allowed = other === undefined ? room !== "core" : other === room || floorOf(other) < floorOf(room);
    if (!allowed) faults.push(`${room} may not import ${target}`);
  }
  return faults;
}

const files = readdirSync(source, { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const faults = files.flatMap((file) => faultsOf(file).map((fault) => `${join(source, file)}: ${fault}`));
console.log(faults.length ? faults.join("\n") : `The floors hold in ${files.length} files.`);
process.exit(faults.length ? 1 : 0);
