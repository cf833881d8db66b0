import { readdirSync } from "node:fs";
import { findTemporal, startServer } from "./temporal-server.mjs";

/** Starts the one server of test/temporal/. Histories count as long early, so that most runs continue as new. */
export default async function setUp({ provide }) {
  const program = findTemporal();
  if (!program) {
    const files = readdirSync("test/temporal").filter(
      (name) => name.endsWith(".test.ts") && !name.startsWith("offline"),
    );
    const why = "There is no `temporal` on PATH, and no micromamba, mamba or conda that could install temporalio-cli.";
    if (process.env.CI) throw new Error(why);
    console.warn(`${why}\nLeft out: ${files.map((name) => `test/temporal/${name}`).join(", ")}`);
    return undefined;
  }
  const server = await startServer(program, { config: { "limit.historyCount.suggestContinueAsNew": 80 } });
  provide("temporal", { program, address: server.address });
  return server.stop;
}
