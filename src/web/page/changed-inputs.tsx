// The fields with which a resume or a rerun changes a run's inputs and folder.
import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import type { RunDetail } from "../api-types.ts";
import { Field, optionsFor } from "./components.tsx";
import { Icon } from "./icons.tsx";
import { t } from "./preferences.ts";

type EditableInput = RunDetail["editableInputs"][number] & { value: string };

/** The run's inputs as they were when the form opened, so that a live update neither overwrites a field nor passes for an edit. */
export function useEditableInputs({ editableInputs, inputs }: RunDetail): EditableInput[] {
  const [fields] = useState(() => {
    const values = new Map(inputs);
    return editableInputs.map((input) => ({ ...input, value: values.get(input.name) ?? "" }));
  });
  return fields;
}

/** A text field gives every line break as "\n". */
const withPlainBreaks = (text: string): string => text.replace(/\r\n?/g, "\n");

/** The request's keys for what the user has changed. */
export function changesIn(form: FormData, inputs: EditableInput[]): object {
  const changed = inputs.flatMap(({ name, value }, at) => {
    const typed = String(form.get(`input-${at}`) ?? value);
    return withPlainBreaks(typed) === withPlainBreaks(value) ? [] : [[name, typed]];
  });
  return { inputs: changed.length > 0 ? changed : undefined, cwd: form.get("cwd") || undefined };
}

function InputField({ input: { name, description, choices, value }, at }: { input: EditableInput; at: number }): VNode {
  const id = useId();
  const [typed, setTyped] = useState(value);
  const shared = { id, name: `input-${at}`, value: typed, "aria-describedby": description && `${id}-about` };
  return (
    <div class="field">
      <span>
        <label for={id}>{name}</label>
      </span>
      {choices ? (
        <select {...shared} onChange={({ currentTarget }) => setTyped(currentTarget.value)}>
          {optionsFor([...new Set([...choices, value])])}
        </select>
      ) : (
        <textarea {...shared} rows={1} onInput={({ currentTarget }) => setTyped(currentTarget.value)} />
      )}
      {description && <small id={`${id}-about`}>{description}</small>}
    </div>
  );
}

/** The inputs named in `suspects` are shown at once, and the others on request. */
export function InputFields({ inputs, suspects = [] }: { inputs: EditableInput[]; suspects?: string[] }): VNode {
  const fields = (areSuspects: boolean): VNode[] =>
    inputs.flatMap((input, at) =>
      suspects.includes(input.name) === areSuspects ? <InputField key={input.name} input={input} at={at} /> : [],
    );
  const others = fields(false);
  return (
    <>
      {fields(true)}
      {others.length > 0 && (
        <details>
          <summary>
            <Icon name="chevron" />
            {suspects.length > 0 ? t("Other inputs", "其他输入") : t("Change inputs", "修改输入")}
          </summary>
          <div class="changed-inputs">{others}</div>
        </details>
      )}
    </>
  );
}

export function FolderField({ run }: { run: RunDetail }): VNode | null {
  if (!run.isCwdGone) return null;
  const label = t("The run's folder is gone. Where is it now?", "该运行的目录已不存在。它现在在哪里？");
  return <Field label={label} name="cwd" class="code" placeholder={run.cwd} spellcheck={false} required />;
}
