// The page's side of the connection. It asks again and again, so a dropped connection mends itself.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Localized, words } from "../../messages/words.ts";
import type { Done, Problem } from "../shapes.ts";
import { type Query, withQuery } from "./address.ts";
import { kept, language } from "./preferences.ts";
import { signal } from "./signal.ts";

const RETRY_MS = 1000;
const HIDDEN_MS = 10_000;
/** A connection that dies silently, as after a laptop's sleep, is given up and tried anew. */
const PATIENCE_MS = 30_000;

const token = new URLSearchParams(location.search).get("token") ?? "";
// For links without a token, which `guard.ts` completes. Unlike a cookie, storage is of this port alone.
kept("token", token);

/** `replaced`: the server answers, but has been restarted and has another token. */
export const connection = signal<"up" | "down" | "replaced">("up");
/** What the engine had to say about the user's last action. */
export const notices = signal<Localized[]>([]);
const actions = signal(0);

// A page that is opened at a restarted dashboard hands the new token to the older pages of the same origin.
const siblings = new BroadcastChannel("token");
siblings.postMessage(token);
siblings.addEventListener("message", ({ data }) => {
  if (data !== token) location.replace(`/?token=${encodeURIComponent(String(data))}${location.hash}`);
});

const UNREACHABLE: Problem = {
  code: "unreachable",
  what: words("The dashboard does not answer.", "仪表盘没有响应。"),
  remedy: words("Check that wfe ui is still running.", "请确认 wfe ui 仍在运行。"),
};

export const urlOf = (path: string, query: Query = {}): string => withQuery(`/api/${path}`, { ...query, token });

export const runApi = (run: string, rest = ""): string => `runs/${encodeURIComponent(run)}${rest}`;

/** Gives the body, or throws a `Problem`. */
async function ask(url: string, init: RequestInit): Promise<string> {
  let [status, text] = [0, ""];
  try {
    const response = await fetch(url, init);
    [status, text] = [response.status, await response.text()];
  } catch {
    // No status says it.
  }
  connection.set(status === 0 ? "down" : status === 401 ? "replaced" : "up");
  if (status === 200) return text;
  if (status === 0 || status === 401) throw UNREACHABLE;
  throw text.startsWith("{") ? JSON.parse(text) : { code: "refused", what: words(text, text) };
}

export const get = (url: string): Promise<string> => ask(url, { signal: AbortSignal.timeout(PATIENCE_MS) });

/**
 * Calls `look` now, after each action of the user's, and then as often as it asks for: it gives the time to wait, or
 * nothing once it has seen all. A slow answer stretches the wait, so that the page never keeps the server busy.
 */
export function useRepeatedly(key: string, look: (isWanted: () => boolean) => Promise<number | undefined>): void {
  const acted = actions.use();
  const latest = useRef(look);
  latest.current = look;
  useLayoutEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    const again = async (): Promise<void> => {
      timer = undefined;
      const start = performance.now();
      const asked = await latest.current(() => wanted).catch(() => -1);
      if (!wanted || asked === undefined) return;
      const wait = asked < 0 ? RETRY_MS : Math.max(asked, Math.min(4 * (performance.now() - start), 3 * asked));
      timer = window.setTimeout(again, document.hidden ? HIDDEN_MS : wait);
    };
    const onReturn = (): void => {
      if (document.hidden || timer === undefined) return;
      clearTimeout(timer);
      again();
    };
    again();
    document.addEventListener("visibilitychange", onReturn);
    return () => {
      wanted = false;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", onReturn);
    };
  }, [key, acted]);
}

export interface Live<T> {
  data?: T;
  problem?: Problem;
}

/** What the server says at `url`, kept current. The last answer stays until the next one is there. */
export function useLive<T>(url: string, wait: (data: T) => number | undefined, version = ""): Live<T> {
  const [live, setLive] = useState<Live<T>>({});
  const seen = useRef<{ text: string; data: T } | undefined>(undefined);
  useRepeatedly(url + version, async (isWanted) => {
    try {
      const text = await get(url);
      if (!isWanted()) return undefined;
      if (text !== seen.current?.text) {
        seen.current = { text, data: JSON.parse(text) as T };
        setLive({ data: seen.current.data });
      }
      return wait(seen.current.data);
    } catch (problem) {
      if (problem === UNREACHABLE || !isWanted()) throw problem;
      seen.current = undefined;
      setLive({ problem: problem as Problem });
      return 5 * RETRY_MS;
    }
  });
  return live;
}

export interface ActionState {
  busy: boolean;
  problem?: Problem;
  /** Gives nothing where it was refused. */
  send(path: string, body: object): Promise<Done | undefined>;
}

export function useAction(): ActionState {
  const [state, setState] = useState<Omit<ActionState, "send">>({ busy: false });
  const isSending = useRef(false);
  async function send(path: string, body: object): Promise<Done | undefined> {
    if (isSending.current) return undefined;
    isSending.current = true;
    setState({ busy: true });
    try {
      const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
      const done = JSON.parse(await ask(urlOf(path, { language: language.get() }), init)) as Done;
      notices.set(done.warnings);
      setState({ busy: false });
      return done;
    } catch (problem) {
      setState({ busy: false, problem: problem as Problem });
      return undefined;
    } finally {
      isSending.current = false;
      actions.set(actions.get() + 1);
    }
  }
  return { ...state, send };
}
