// An npm project whose commits go through the real husky, lint-staged and prettier.
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/sandbox.ts";

export const CART = `// Prices are in cents.
export const TAX = 0.2;

export const isEmpty = (items) => items.length === 0;

export function total(items) {
  return items.length;
}

export const first = (items) => items[0];

export const last = (items) => items.at(-1);
`;

/** A shell command that mends `total`, in a style that prettier changes; and the file as it then is. */
export const FIX_CART = `sed 's/  return items.length;/  return items.reduce((sum,item)=>sum+item.price,0)/' cart.js > fixed; mv fixed cart.js`;
export const withFix = (text) =>
  text.replace("return items.length;", "return items.reduce((sum, item) => sum + item.price, 0);");

const TEST = `import { equal } from "node:assert";
import { total } from "./cart.js";

equal(total([{ price: 3 }, { price: 4 }]), 7);
`;

/** Makes the sandbox's project such a repository. `npm test` fails until `cart.js` is mended. */
export function realProject(box) {
  const manifest = {
    type: "module",
    scripts: { test: "node cart.test.js" },
    "lint-staged": { "*.js": "prettier --write" },
  };
  box.repository({
    "package.json": `${JSON.stringify(manifest, null, 2)}\n`,
    ".gitignore": "node_modules/\n",
    ".husky/pre-commit": "lint-staged\n",
    "cart.js": CART,
    "cart.test.js": TEST,
  });
  const programs = join(box.project, "node_modules/.bin");
  mkdirSync(programs, { recursive: true });
  for (const name of ["husky", "lint-staged", "prettier"])
    symlinkSync(join(ROOT, "node_modules/.bin", name), join(programs, name));
  execFileSync(join(programs, "husky"), { cwd: box.project, env: box.env });
}

/** Gives `cart.js` one staged edit and one unstaged, and returns both versions. */
export function editCartAsUser(box) {
  const staged = CART.replace("TAX = 0.2", "TAX = 0.25");
  const working = staged.replace("items.at(-1);", "items.at(-1) ?? null;");
  box.write("cart.js", staged);
  box.git(["add", "cart.js"]);
  box.write("cart.js", working);
  return { staged, working };
}
