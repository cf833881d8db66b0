// Facts about the machine that a run records. The core keeps them and never looks them up.

/** One process for all time: a pid alone is reused. */
export interface ProcessId {
  host: string;
  pid: number;
  /** The system's own record of when it started; only ever compared. */
  started: string;
  /** On Linux, the pid namespace in which that is its pid. A sandbox or a container has its own. */
  namespace?: string;
  /** A file that it keeps locked, which shows that it is alive even to those who cannot see it. */
  lock?: string;
}

/** `unknown`: it is on another host, or cannot be seen from here. */
export type Liveness = "alive" | "dead" | "unknown";

/** Who drives an attempt: a long-lived `wfe` process, or the Claude Code that called a short command. */
export interface Owner extends ProcessId {
  kind: "wfe" | "session";
}

/** A git working tree as it was when the run was created. */
export interface Baseline {
  /** The top folder of the working tree. */
  root: string;
  /** Null in a repository without a commit. */
  head: string | null;
  /** A git tree of all the working files, uncommitted ones too; `head` itself where nothing was changed. */
  tree: string;
  /** A git tree of the index, where it held versions that were in neither HEAD nor the working files. */
  staged?: string;
  /** The files that the user had changed by then, from `root`. */
  dirty: string[];
}
