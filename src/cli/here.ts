import type { RunSummary } from "../store/listing.ts";

/** Whether the run was started in this directory, or works in it. */
export const isHere = (run: RunSummary): boolean => run.started_in === process.cwd() || run.cwd === process.cwd();
