import type { RunStore } from "../store/store.ts";
import { catchUp } from "./follow.ts";

export { branchOf } from "../views/run.ts";
export { refreshListed } from "./list.ts";

export const controlOf = (store: RunStore): { refresh(): Promise<void> } => ({ refresh: () => catchUp(store) });
