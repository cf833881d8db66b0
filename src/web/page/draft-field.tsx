// The text field of an answer, a comment or a note.
import type { ComponentProps, VNode } from "preact";
import { useState } from "preact/hooks";

/** Text that is not sent yet. It survives a reload of the tab. `key` names what it is for, and must not change. */
export function useDraft(key: string): [text: string, setText: (text: string) => void] {
  const item = `draft ${key}`;
  const [text, setText] = useState(() => withStorage((storage) => storage.getItem(item)) ?? "");
  const keep = (typed: string): void => {
    setText(typed);
    withStorage((storage) => (typed ? storage.setItem(item, typed) : storage.removeItem(item)));
  };
  return [text, keep];
}

/** If storage is full or switched off, a draft lasts only as long as its field. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

/** The `keyCode` of a key that an input method has taken. Safari ends the composition before it sends such an Enter. */
const IME_KEY_CODE = 229;

type DraftFieldProps = ComponentProps<"textarea"> & {
  onText(text: string): void;
  /** Called for Enter. Shift-Enter starts a new line, and so does Enter without this. */
  onEnter?(field: HTMLTextAreaElement): void;
};

export function DraftField({ onText, onEnter, ...rest }: DraftFieldProps): VNode {
  return (
    <textarea
      rows={1}
      enterkeyhint={onEnter && "send"}
      {...rest}
      onInput={({ currentTarget }) => onText(currentTarget.value)}
      onKeyDown={(event) => {
        const picksCandidate = event.isComposing || event.keyCode === IME_KEY_CODE;
        if (!onEnter || event.key !== "Enter" || event.shiftKey || picksCandidate) return;
        event.preventDefault();
        if (!event.repeat) onEnter(event.currentTarget);
      }}
    />
  );
}
