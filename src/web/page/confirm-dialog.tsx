import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { ActionResponse, ApiErrorBody } from "../api-types.ts";
import { useAction } from "./api-client.ts";
import { Button, ErrorCallout } from "./components.tsx";
import { t } from "./preferences.ts";

interface ConfirmDialogProps {
  title: string;
  /** The label and the look of the confirming button. */
  verb: string;
  look: "primary" | "danger";
  /** Where a confirmation is posted. */
  path: string;
  /** The body to post. While it is missing there is nothing to confirm, and no button for it. */
  bodyOf?: (form: FormData) => object;
  /** A refusal that is known before anything is posted. */
  refusal?: ApiErrorBody;
  /** Called once the server has accepted the request. */
  onDone?(response: ActionResponse): void;
  onClose(): void;
  children: ComponentChildren;
}

/** Asks before an action that spends money, ends work or changes files, and shows the server's refusal in the dialog. */
export function ConfirmDialog({
  title,
  verb,
  look,
  path,
  bodyOf,
  refusal,
  onDone,
  onClose,
  children,
}: ConfirmDialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAction();
  const heading = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const problem = refusal ?? action.problem;
  // A refusal appears below the content, which may be longer than the screen.
  useLayoutEffect(
    () => void dialog.current?.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" }),
    [problem],
  );
  const close = (): void => dialog.current?.close();
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form
        onSubmit={async (event) => {
          event.preventDefault();
          const response = bodyOf && (await action.send(path, bodyOf(new FormData(event.currentTarget))));
          if (!response) return;
          close();
          onDone?.(response);
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        <ErrorCallout problem={problem} />
        <div class="buttons row wrap">
          <Button label={refusal ? t("Close", "关闭") : t("Not now", "暂不")} onClick={close} />
          {bodyOf && (
            <Button type="submit" look={look} label={verb} aria-disabled={action.busy} onClick={ignoreSecondClick} />
          )}
        </div>
      </form>
    </dialog>
  );
}

/** The second half of a double click on the button that opened the dialog can land on the one that confirms it. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1) event.preventDefault();
}
