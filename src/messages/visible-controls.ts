// Shows control characters instead of dropping them, for text in which a reader must see all that is there.

/** Control characters other than tab and newline, those that reorder text, and the bytes of a name that is not UTF-8. */
const HIDDEN = /[^\P{Cc}\t\n]|[\p{Cs}\u202a-\u202e\u2066-\u2069]/gu;

export const withVisibleControls = (text: string): string =>
  text.replace(HIDDEN, (control) =>
    control === "\r" ? "\\r" : `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
