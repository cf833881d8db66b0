import type { Run } from "../core/run.ts";
import { shortHash } from "../files/hash.ts";

/**
 * The tag that every process of an attempt carries in `WFE_ATTEMPT`, so that it can be found after a crash. The run's
 * directory tells apart runs with the same id. It is left out on Temporal (`authority`), where each worker uses a
 * different directory.
 */
export const processTagOf = (run: Run, serial: number): string =>
  `${shortHash(run.id + (run.authority ? "" : run.cwd))}${shortHash(run.createdAt)}-${serial}`;
