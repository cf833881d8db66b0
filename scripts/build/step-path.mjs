import { mkdirSync, writeFileSync } from "node:fs";

/** The folder that puts `wfe` on every step's PATH, however the package was installed. */
export default function build() {
  mkdirSync("dist/bin");
  writeFileSync("dist/bin/wfe", '#!/bin/sh\nexec "$WFE_NODE" "$WFE_PROGRAM" "$@"\n', { mode: 0o755 });
}
