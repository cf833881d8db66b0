// A worker thread that lists every run once, to fill the cache of finished runs.
import { workerData } from "node:worker_threads";
import { allRuns } from "../store/listing.ts";

allRuns(workerData as string, () => {});
