// Loaded with --require, it makes a Node process on Linux meet what it would meet on a Mac:
//   the platform is "darwin", and `ps e` shows no environment for `sh` and `sleep`;
//   MAC_PS=refused   `ps` cannot be started, as in a sandbox
//   MAC_PS=failing   it starts, and fails
//   MAC_PS_LOG       a file that gets a line for each `ps`
const childProcess = require("node:child_process");
const { appendFileSync } = require("node:fs");

const [{ dlopen, platform }, { spawnSync }] = [process, childProcess];
Object.defineProperty(process, "platform", { value: "darwin" });
process.dlopen = (addon, file) => dlopen(addon, file.replace("/darwin-", `/${platform}-`));

childProcess.spawnSync = (program, args, options) => {
  if (program !== "ps") return spawnSync(program, args, options);
  const { MAC_PS, MAC_PS_LOG } = process.env;
  if (MAC_PS_LOG) appendFileSync(MAC_PS_LOG, `${args.join(" ")}\n`);
  // This file is not executable.
  if (MAC_PS === "refused") return spawnSync(__filename, args, options);
  if (MAC_PS === "failing") return spawnSync("sh", ["-c", "echo 'Operation not permitted' >&2; exit 1"], options);
  const result = spawnSync(program, args, options);
  if (args[0] !== "axeww") return result;
  return { ...result, stdout: result.stdout.replace(/^(\s*\d+ (?:\/bin\/)?(?:sh|sleep)) .*$/gm, "$1") };
};
