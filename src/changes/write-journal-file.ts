import { join } from "node:path";
import { runFolder } from "../store/paths.ts";

/** This file exists while the engine writes into a working tree, and after a kill has interrupted that. */
export const writeJournalFile = (path: string): string => join(runFolder(path), "tree-write.json");
