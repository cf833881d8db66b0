import type { Run } from "../core/run.ts";
import { shortHash } from "../files/hash.ts";

/**
 * Every process of an attempt carries this in `WFE_ATTEMPT`, so that it can be found after a crash. The directory tells
 * runs of the same name apart, except on a server's workers, each of which has its own.
 */
export const processTagOf = (run: Run, serial: number): string =>
  `${shortHash(run.id + (run.authority ? "" : run.cwd))}${shortHash(run.createdAt)}-${serial}`;
