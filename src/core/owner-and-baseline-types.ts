// Facts about the machine that a run records. The core keeps them and never looks them up.

/** Identifies a process even after it has ended. A pid alone cannot, because the system reuses pids. */
export interface ProcessIdentity {
  host: string;
  pid: number;
  /** The process's start time, in the system's own format. It is only compared for equality. */
  started: string;
  /** On Linux, the pid namespace in which `pid` is valid. A sandbox or a container has its own. */
  namespace?: string;
  /** A file that the process keeps locked. The lock shows that it is alive, even where its pid cannot be seen. */
  lock?: string;
}

/** `unknown` means that the process is on another host, or cannot be seen from here. */
export type ProcessLivenessStatus = "alive" | "dead" | "unknown";

/** Who drives an attempt: a long-lived `wfe` process, or the Claude Code that called a short command. */
export interface OwnerProcess extends ProcessIdentity {
  kind: "wfe" | "session";
}

/** A git working tree as it was when the run was created. */
export interface GitBaseline {
  /** The top folder of the working tree. */
  root: string;
  /** Null in a repository without a commit. */
  head: string | null;
  /** A git tree of all the working files, uncommitted ones too; `head` itself where nothing was changed. */
  tree: string;
  /** The branch and the index, as in a checkpoint. A baseline of format 1 has neither. */
  branch?: string | null;
  index?: string;
  /** A git tree of the index, where it held versions that were in neither HEAD nor the working files. */
  staged?: string;
  /** The files that had uncommitted changes, as paths from `root`. */
  dirty: string[];
  /** Set where this stands for an isolated tree of that repository: the tree's serial. `root` is then the tree's. */
  isolated?: number;
}
