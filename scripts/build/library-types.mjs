import { copyFileSync } from "node:fs";

/** The library's types are written as one file that imports nothing, so that no inner type becomes a promise. */
export default function build() {
  copyFileSync("src/library/api.d.ts", "dist/library.d.ts");
}
