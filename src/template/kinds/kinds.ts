// The one list of the kinds of step that a template can have.
import { agent } from "./agent.ts";
import { approval } from "./approval.ts";
import { command } from "./command.ts";
import type { StepKind } from "./kind.ts";
import { workflow } from "./workflow.ts";

const LISTED = [agent, command, approval, workflow];

type AllOf<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;

export const KINDS: readonly StepKind[] = LISTED;

/** The keys of all kinds together. */
export const KIND_KEYS: AllOf<(typeof LISTED)[number]["keys"]> = Object.assign({}, ...LISTED.map((kind) => kind.keys));

/** For each kind, the keys that only others take. */
export const FOREIGN_KEYS = new Map(
  KINDS.map((kind) => [kind, Object.keys(KIND_KEYS).filter((key) => !(key in kind.keys))]),
);
