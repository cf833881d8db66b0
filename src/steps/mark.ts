import type { Run } from "../core/run.ts";
import { shortHash } from "../files/hash.ts";

/** Every process of an attempt carries this in `WFE_ATTEMPT`, so that it can be found after a crash. */
export const attemptMark = (run: Run, serial: number): string =>
  `${shortHash(run.id + run.cwd)}${shortHash(run.createdAt)}-${serial}`;
