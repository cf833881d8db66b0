// The value of `fallback`, in a template and in the settings: `[codex, { provider: claude, model: haiku }]`.
import type { ProviderChoice } from "../core/workflow.ts";
import { either, list, record, text, type YamlSchema } from "./schema.ts";
import type { YamlScalar } from "./tree.ts";

export interface WrittenFallback {
  provider: YamlScalar;
  model?: YamlScalar;
}

const NAME_OR_MAPPING = either(
  "mapping",
  record("{ provider: claude, model: haiku }", { provider: text, model: text }, { required: ["provider"] }),
  text,
);

const ENTRY: YamlSchema<WrittenFallback> = {
  schema: NAME_OR_MAPPING.schema,
  read(node, key, faults) {
    const entry = NAME_OR_MAPPING.read(node, key, faults);
    const { provider, model } = entry && "kind" in entry ? { provider: entry, model: undefined } : (entry ?? {});
    return provider?.text ? { provider, model } : undefined;
  },
};

/** A single entry counts as a list of one. */
export const FALLBACK: YamlSchema<WrittenFallback[]> = either("list", list(ENTRY, "[codex]"), {
  schema: ENTRY.schema,
  read: (node, key, faults) => [ENTRY.read(node, key, faults) ?? []].flat(),
});

export const fallbackOf = (written: WrittenFallback[]): ProviderChoice[] =>
  written.map(({ provider, model }) => ({ provider: provider.text, ...(model?.text && { model: model.text }) }));
