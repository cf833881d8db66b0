import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

/** The JSON Schema that editors read, exactly as `wfe schema` prints it. */
export default function build() {
  writeFileSync("dist/template.schema.json", execFileSync(process.execPath, ["dist/wfe.js", "schema"]));
}
