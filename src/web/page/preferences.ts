// The language and the theme, which the browser keeps.
import type { Language } from "../../core/workflow.ts";
import type { Localized } from "../../messages/words.ts";
import { signal } from "./signal.ts";

const root = document.documentElement;
const darkSystem = matchMedia("(prefers-color-scheme: dark)");

/** Storage may be switched off; a choice then lasts as long as the page. */
export function kept(key: string, value?: string): string | null {
  try {
    if (value !== undefined) localStorage.setItem(key, value);
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

export const language = signal<Language>((kept("language") ?? root.lang) === "zh" ? "zh" : "en");
export const isDark = signal(false);

export const t = (en: string, zh: string): string => (language.get() === "zh" ? zh : en);
export const say = (message: Localized): string => message[language.get()];

function show(theme = kept("theme")): void {
  root.lang = t("en", "zh-CN");
  isDark.set(theme === "dark" || (theme !== "light" && darkSystem.matches));
  root.dataset.theme = isDark.get() ? "dark" : "light";
}

export function switchLanguage(): void {
  language.set(language.get() === "zh" ? "en" : "zh");
  kept("language", language.get());
  show(root.dataset.theme);
}

/** A switch back to the system's theme follows the system again. */
export function switchTheme(): void {
  const theme = isDark.get() !== darkSystem.matches ? "system" : isDark.get() ? "light" : "dark";
  kept("theme", theme);
  show(theme);
}

darkSystem.addEventListener("change", () => show());
show();
