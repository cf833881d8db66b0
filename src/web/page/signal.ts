import { useLayoutEffect, useReducer } from "preact/hooks";

/** A value that lives outside the components. A component that calls `use` is redrawn when the value changes. */
export function signal<T>(initial: T): { get(): T; set(value: T): void; use(): T } {
  let current = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => current,
    set(value) {
      if (value === current) return;
      current = value;
      for (const listener of listeners) listener();
    },
    use: function useSignal() {
      const [, redraw] = useReducer((count: number, _: undefined) => count + 1, 0);
      useLayoutEffect(() => {
        const listener = (): void => redraw(undefined);
        listeners.add(listener);
        return () => void listeners.delete(listener);
      }, []);
      return current;
    },
  };
}
