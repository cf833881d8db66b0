// Installs a program from conda-forge into the checkout's `.cache`, once.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const CACHE = fileURLToPath(new URL("../../.cache", import.meta.url));

export const succeeds = (program, args) => spawnSync(program, args, { stdio: "ignore", timeout: 600_000 }).status === 0;

/** Gives the folder that holds `program`. Undefined where neither micromamba, mamba nor conda can install it. */
export function installFromConda(name, specification, program) {
  const bin = join(CACHE, name, "bin");
  const install = ["create", "-y", "-p", join(CACHE, name), "-c", "conda-forge", specification];
  const isThere =
    existsSync(join(bin, program)) || ["micromamba", "mamba", "conda"].some((tool) => succeeds(tool, install));
  return isThere ? bin : undefined;
}
