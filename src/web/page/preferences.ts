// The language and the theme, which the browser keeps.
import type { Language } from "../../core/workflow.ts";
import type { Localized } from "../../messages/localization.ts";
import { signal } from "./preact-hooks.ts";

const root = document.documentElement;
const darkSystem = matchMedia("(prefers-color-scheme: dark)");

/** Reads a key of local storage, after writing `value` if given. If storage is switched off, a choice lasts only until the page is closed. */
export function storedItem(key: string, value?: string): string | null {
  try {
    if (value !== undefined) localStorage.setItem(key, value);
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

export const language = signal<Language>((storedItem("language") ?? root.lang) === "zh" ? "zh" : "en");
export const isDark = signal(false);

export const t = (en: string, zh: string): string => (language.get() === "zh" ? zh : en);
export const say = (message: Localized): string => message[language.get()];

function show(theme = storedItem("theme")): void {
  root.lang = t("en", "zh-CN");
  isDark.set(theme === "dark" || (theme !== "light" && darkSystem.matches));
  root.dataset.theme = isDark.get() ? "dark" : "light";
}

export function switchLanguage(): void {
  language.set(language.get() === "zh" ? "en" : "zh");
  storedItem("language", language.get());
  show(root.dataset.theme);
}

/** Switching back to the system's theme makes the page follow the system again. */
export function switchTheme(): void {
  const theme = isDark.get() !== darkSystem.matches ? "system" : isDark.get() ? "light" : "dark";
  storedItem("theme", theme);
  show(theme);
}

darkSystem.addEventListener("change", () => show());
show();
