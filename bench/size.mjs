import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { ROOT, row, sandbox } from "./measure.mjs";

export function size() {
  const { root, cwd } = sandbox();
  const npm = (args) => execFileSync("npm", [...args, "--ignore-scripts", "--silent"], { cwd: ROOT, encoding: "utf8" });
  const tarball = join(root, npm(["pack", "--pack-destination", root]).trim().split("\n").at(-1));
  npm(["install", "--prefix", cwd, tarball]);
  const files = readdirSync(cwd, { recursive: true }).map((file) => statSync(join(cwd, file)));
  const megabytes = files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0) / 1e6;
  row("The installed package, with its dependencies", "", megabytes, { max: 25, unit: " MB" });
}
