import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "./api-client.ts";
import { ErrorCallout } from "./components.tsx";
import { t } from "./preferences.ts";

interface ConfirmProps {
  title: string;
  /** The label of the confirming button. */
  verb: string;
  dangerous?: boolean;
  path: string;
  body(form: FormData): object;
  onClose(): void;
  children: ComponentChildren;
}

/** Asks before an action that spends money or ends work, and shows the server's refusal in the dialog. */
export function Confirm({ title, verb, dangerous, path, body, onClose, children }: ConfirmProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAction();
  const heading = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form
        onSubmit={async (event) => {
          event.preventDefault();
          if (await action.send(path, body(new FormData(event.currentTarget)))) close();
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        <ErrorCallout problem={action.problem} />
        <div class="buttons">
          <button type="button" class="button" onClick={close}>
            {t("Not now", "暂不")}
          </button>
          <button type="submit" class={`button ${dangerous ? "danger" : "primary"}`} aria-disabled={action.busy}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}
