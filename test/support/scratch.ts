import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { processTable } from "../../src/process/process-table.ts";

export const makeScratch = (prefix) => realpathSync(mkdtempSync(join(tmpdir(), prefix)));

/** Every program that a test starts gets a HOME in the test's own folder, and hands it on to what it detaches. */
function processesIn(root) {
  const homeOf = processTable.variable("HOME");
  return processTable.rows().filter(({ pid }) => `${homeOf(pid)}/`.startsWith(`${root}/`));
}

/** Ends what the test left running first: a detached `wfe` would write its run into the folder again. */
export async function removeScratch(root) {
  for (let left = processesIn(root); left.length > 0; left = processesIn(root)) {
    for (const { pid } of left) {
      try {
        process.kill(pid, "SIGKILL");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
    }
    await sleep(10);
  }
  // Node's own retries repeat only the last `rmdir`, and miss a file that a dying program has just made.
  for (let tries = 1; ; tries++) {
    try {
      return rmSync(root, { recursive: true, force: true });
    } catch (error) {
      if (error.code !== "ENOTEMPTY" || tries === 20) throw error;
      await sleep(100);
    }
  }
}
