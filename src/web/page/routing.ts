// Routing. The part of the URL after `#` decides all that the page shows, so every view can be linked to.
import { signal } from "./preact-hooks.ts";

export type UrlQuery = Record<string, string | number | boolean | undefined>;

export function withQuery(path: string, query: UrlQuery): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined || value === "" ? [] : [[key, String(value)]],
  );
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const link = (view: string, name = "", query: UrlQuery = {}): string =>
  withQuery(`#/${view}${name && `/${encodeURIComponent(name)}`}`, query);

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function read(): { view: string; name: string; query: Record<string, string | undefined> } {
  const [, view, name = "", query = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view || "runs", name: decoded(name), query: Object.fromEntries(new URLSearchParams(query)) };
}

export const address = signal(read());
addEventListener("hashchange", () => address.set(read()));

/** A link to the current view, with some of its query changed. */
export function linkWith(query: UrlQuery): string {
  const now = address.get();
  return link(now.view, now.name, { ...now.query, ...query });
}

/** Navigates without adding an entry to the browser's history. */
export function replace(target: string): void {
  history.replaceState(null, "", target);
  address.set(read());
}
