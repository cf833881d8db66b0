// A thread that lists every run once, which leaves the finished ones in the listing's cache.
import { workerData } from "node:worker_threads";
import { allRuns } from "../store/listing.ts";

allRuns(workerData as string, () => {});
