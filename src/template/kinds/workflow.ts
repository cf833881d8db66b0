import { described, dictionary, text } from "../../yaml/schema.ts";
import { kind } from "./kind.ts";

export const workflow = kind({
  key: "workflow",
  keys: {
    workflow: described("Makes a workflow step: a template's name, or its path from this file.", text),
    with: described("The inputs of the nested workflow.", dictionary(text, '{ task: "{{ task }}" }')),
  },
  make(step, { common, templateString, nested }) {
    const given = Object.fromEntries(step.with?.map(({ key, value }) => [key.text, templateString(value)]) ?? []);
    return nested && { kind: "workflow", ...common, workflow: nested, with: given };
  },
});
