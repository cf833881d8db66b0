import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";

/** The current time. The component is redrawn every `everyMs`, if that is given. */
export function useNow(everyMs: number | undefined): number {
  const [, tick] = useState(0);
  useEffect(() => {
    if (everyMs === undefined) return undefined;
    const timer = setInterval(() => document.hidden || tick(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** The inner width of the element that gets the reference; 0 until it is on the page. */
export function useWidth(): [RefObject<HTMLDivElement | null>, number] {
  const element = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(element.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    if (element.current) observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return [element, width];
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · wfe`;
  }, [title]);
}

/** Keyboard shortcuts of a single key. They work only while the user is neither typing nor in a dialog. */
export function useKeys(keys: Record<string, () => void>): void {
  const latest = useRef(keys);
  latest.current = keys;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
      const act = latest.current[event.key];
      if (!act || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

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
