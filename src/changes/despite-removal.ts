import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Run } from "../core/run.ts";

/**
 * A run's worktree is removed just after the run completes, which is when those who follow it ask for its work. If that
 * makes `read` fail, it is called again, and then finds the work in the user's repository.
 */
export async function despiteRemoval<T>({ worktree }: Run, read: () => Promise<T>): Promise<T> {
  const hasTree = (): boolean => worktree !== undefined && existsSync(join(worktree.root, ".git"));
  const hadTree = hasTree();
  try {
    return await read();
  } catch (error) {
    if (!hadTree || hasTree()) throw error;
    return read();
  }
}
