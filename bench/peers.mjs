// The engines that we measure ourselves against, installed for the benchmark alone.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./measure.mjs";

const PEERS = {
  // The last one for Node 20.
  "@clawdbot/lobster": "2026.5.22",
  "@langchain/core": "1.5.1",
  "@langchain/langgraph": "1.7.5",
  "@langchain/langgraph-checkpoint-sqlite": "1.0.4",
};

/** Gives their folder. The first time, SQLite is compiled, which takes a minute or two. */
export function installPeers() {
  const folder = join(ROOT, ".cache/peers");
  if (Object.keys(PEERS).every((name) => existsSync(join(folder, "node_modules", name)))) return folder;
  mkdirSync(folder, { recursive: true });
  const manifest = { private: true, dependencies: PEERS, allowScripts: { "better-sqlite3": true } };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  execFileSync("npm", ["install", "--prefix", folder, "--no-audit", "--no-fund"], { stdio: ["ignore", 2, 2] });
  return folder;
}
