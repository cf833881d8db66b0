// Rule 11: who is recorded as driving an attempt.
import type { Owner } from "../core/machine.ts";
import { identify } from "../process/identity.ts";

/** This process, for a driver that stays until its attempts have ended. */
export function engineOwner(): Owner {
  const id = identify(process.pid);
  if (!id) throw new Error("this process cannot read its own start time");
  return { ...id, kind: "wfe" };
}

/** For a short command: the Claude Code that called it, else nobody. */
export function sessionOwner(): Owner | undefined {
  const id = identify(Number(process.env.CLAUDE_PID));
  return id && { ...id, kind: "session" };
}
