import type { Language } from "../core/workflow.ts";
import { WfeError } from "../messages/error.ts";
import { type Words, words } from "../messages/words.ts";
import { Faults } from "./faults.ts";
import { dictionary, type Form, list, oneOf, text, wholeNumber } from "./forms.ts";
import { record } from "./record.ts";
import type { Settings } from "./settings.ts";
import { locate, showFault, showFaults } from "./show-faults.ts";
import { isEmpty } from "./tree.ts";
import { readYaml } from "./yaml.ts";

const program: Form<string[]> = {
  schema: {},
  read(node, key, faults) {
    const argv = list(text, "[node, my-script.mjs]").read(node, key, faults);
    if (!argv || argv[0]?.text) return argv?.map((word) => word.text);
    return faults.error(
      node,
      words(`"${key}" names no program`, `「${key}」没有写程序`),
      words(`write ${key}: [program, argument]`, `请写成 ${key}: [程序, 参数]`),
    );
  },
};

const LANGUAGE = oneOf<Language>("zh", "en");

/** Also takes a locale's spelling, such as `zh-CN`. */
const language: Form<Language> = {
  ...LANGUAGE,
  read: (node, key, faults) =>
    LANGUAGE.read(node.kind === "text" ? { ...node, text: node.text.replace(/[-_].*/, "") } : node, key, faults),
};

const SETTINGS = record("language: en", {
  provider: text,
  model: text,
  jobs: wholeNumber(1),
  language,
  notify: program,
  providers: dictionary(
    record("{ command: [node, my-agent.mjs] }", { command: program, acp: program }),
    "{ mine: { command: [node, my-agent.mjs] } }",
  ),
});

function settingsIn(faults: Faults): Partial<Settings> {
  const root = readYaml(faults);
  const written = root && !isEmpty(root) ? SETTINGS.read(root, "config.yaml", faults) : undefined;
  if (!written) return {};
  const providers: Settings["providers"] = new Map();
  for (const { key, value } of written.providers ?? []) {
    if (!value.command === !value.acp && !value.misread) {
      faults.error(
        key,
        words(
          `provider "${key.text}" needs exactly one of "command" and "acp"`,
          `提供方「${key.text}」必须且只能有「command」和「acp」之一`,
        ),
        words("for example: { command: [node, my-agent.mjs] }", "例如：{ command: [node, my-agent.mjs] }"),
      );
    }
    providers.set(key.text, value.acp ? { acp: value.acp } : { command: value.command ?? [] });
  }
  const { provider, model, jobs, language, notify } = written;
  return {
    ...(provider && { provider: provider.text }),
    ...(model?.text && { model: model.text }),
    ...(jobs && { jobs }),
    language,
    notify,
    providers,
  };
}

export async function readSettings(
  text: string,
  path: string,
  warn?: (warning: Words) => void,
): Promise<Partial<Settings>> {
  const faults = new Faults(path, text);
  const settings = settingsIn(faults);
  const found = await locate([faults]);
  if (faults.errors > 0) throw new WfeError("settings-invalid", showFaults(found));
  for (const warning of found) warn?.(showFault(warning));
  return settings;
}
