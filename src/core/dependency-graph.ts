type GraphNode = { id: string; dependsOn: string[] };

/** For each id, the steps that depend on it directly. */
export function dependentsOf<T extends GraphNode>(steps: readonly T[]): Map<string, T[]> {
  const dependents = new Map<string, T[]>(steps.map((step) => [step.id, []]));
  for (const step of steps) for (const id of new Set(step.dependsOn)) dependents.get(id)?.push(step);
  return dependents;
}

/** The step ids, grouped by their depth in the dependency graph. Steps in or behind a cycle are left out. */
export function executionGroups(steps: readonly GraphNode[]): string[][] {
  const dependents = dependentsOf(steps);
  const waiting = new Map(steps.map((step) => [step.id, new Set(step.dependsOn).size]));
  const groups: string[][] = [];
  let group = steps.filter((step) => step.dependsOn.length === 0).map((step) => step.id);
  while (group.length > 0) {
    groups.push(group.sort());
    group = group.flatMap((id) =>
      (dependents.get(id) ?? []).flatMap((step) => {
        const left = (waiting.get(step.id) ?? 0) - 1;
        waiting.set(step.id, left);
        return left === 0 ? [step.id] : [];
      }),
    );
  }
  return groups;
}

/** `starts`, and everything that `next` leads to from them. It does not recurse, since a chain may be 20,000 steps long. */
export function reachable<T>(starts: Iterable<T>, next: (from: T) => Iterable<T>): Set<T> {
  const seen = new Set(starts);
  for (const from of seen) for (const to of next(from)) seen.add(to);
  return seen;
}
