import type { Run } from "./run.ts";

/** How many files the latest commit steps left uncommitted. The run says so wherever it says "completed". */
export const leftUncommittedCount = ({ trees = [] }: Run): number => trees.flatMap(({ left = [] }) => left).length;
