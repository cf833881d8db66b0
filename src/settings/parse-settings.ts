// Parses and checks the text of `config.yaml`.
import type { Language } from "../core/workflow.ts";
import { type Localized, words } from "../messages/localization.ts";
import { nearest } from "../messages/suggest.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { FALLBACK, fallbackOf } from "../yaml/fallback-schema.ts";
import { FaultCollector } from "../yaml/fault-collector.ts";
import { readYaml } from "../yaml/parse.ts";
import {
  checkEnvNames,
  dictionary,
  list,
  namesNoProgram,
  oneOf,
  record,
  type SchemaOutput,
  text,
  wholeNumber,
  type YamlSchema,
} from "../yaml/schema.ts";
import { locateFaults, showFault, showFaults } from "../yaml/show-faults.ts";
import { isEmpty, type SourceSpan, type YamlNode, type YamlScalar } from "../yaml/tree.ts";
import { BUILT_IN_PROVIDERS, type Settings, type UserProviderConfig } from "./types.ts";

const program: YamlSchema<string[]> = {
  schema: {},
  read(node, key, faults) {
    const argv = list(text, "[node, my-script.mjs]").read(node, key, faults);
    if (!argv || argv[0]?.text) return argv?.map((word) => word.text);
    const cure = words(`write ${key}: [program, argument]`, `请写成 ${key}: [程序, 参数]`);
    return faults.error(node, namesNoProgram(key), cure);
  },
};

const LANGUAGE = oneOf<Language>("zh", "en");

/** The `language` key also accepts a locale's spelling, such as `zh-CN`. */
const language: YamlSchema<Language> = {
  ...LANGUAGE,
  read: (node, key, faults) =>
    LANGUAGE.read(node.kind === "text" ? { ...node, text: node.text.replace(/[-_].*/, "") } : node, key, faults),
};

const PROVIDER = record("{ command: [node, my-agent.mjs] }", {
  use: oneOf(...BUILT_IN_PROVIDERS),
  command: program,
  acp: program,
  model: text,
  env: dictionary(text, "{ ANTHROPIC_AUTH_TOKEN: $MY_KEY }"),
});

const SETTINGS = record("language: en", {
  provider: text,
  model: text,
  fallback: FALLBACK,
  jobs: wholeNumber(1),
  max_runs: wholeNumber(1),
  language,
  notify: program,
  ignore: list(text, '[".idea/", "*.log"]'),
  providers: dictionary(PROVIDER, "{ mine: { command: [node, my-agent.mjs] } }"),
});

function providerIn(
  name: YamlScalar,
  written: SchemaOutput<typeof PROVIDER>,
  faults: FaultCollector,
): UserProviderConfig {
  const { command, acp, model, env = [] } = written;
  // A `use` beside `command` or `acp` is ignored with a warning, because the first release accepted such settings.
  const use = command || acp ? undefined : written.use;
  if (written.use && !use) {
    faults.warn(
      name,
      words(
        `provider "${name.text}" names a program, so its "use" is ignored`,
        `提供方「${name.text}」已指定程序，其「use」不起作用`,
      ),
      words('keep one of "use", "command" and "acp"', "请只保留「use」「command」和「acp」之一"),
    );
  }
  if ([use, command, acp].filter(Boolean).length !== 1 && !written.misread) {
    faults.error(
      name,
      words(
        `provider "${name.text}" needs exactly one of "use", "command" and "acp"`,
        `提供方「${name.text}」必须且只能有「use」「command」和「acp」之一`,
      ),
      words(
        "for example: { use: claude, model: opus } or { command: [node, my-agent.mjs] }",
        "例如：{ use: claude, model: opus } 或 { command: [node, my-agent.mjs] }",
      ),
    );
  }
  checkEnvNames(env, faults);
  return {
    ...(use ? { use } : acp ? { acp } : { command: command ?? [] }),
    ...(model?.text && { model: model.text }),
    ...(env.length > 0 && { env: Object.fromEntries(env.map(({ key, value }) => [key.text, value.text])) }),
  };
}

const entriesOf = (node: YamlNode | undefined): { key: YamlScalar; value: YamlNode }[] =>
  node?.kind === "mapping" ? [...node.entries.values()] : [];

/** Where the file has keys that the first release ignored. Faults there only warn, so that old settings still work. */
function lenientSpans(root: YamlNode | undefined): SourceSpan[] {
  const spansOfKeys = (node: YamlNode | undefined, keys: string[]): SourceSpan[] =>
    entriesOf(node)
      .filter(({ key }) => keys.includes(key.text) || nearest(key.text, keys))
      // The key and the value are separate ranges, because an alias has its value elsewhere in the file.
      .flatMap(({ key, value }) => [key, value]);
  const programs = entriesOf(entriesOf(root).find(({ key }) => key.text === "providers")?.value)
    .map(({ value }) => value)
    .filter((provider) => entriesOf(provider).some(({ key }) => key.text === "command" || key.text === "acp"));
  return [
    ...spansOfKeys(root, ["model", "fallback", "ignore", "max_runs"]),
    ...programs.flatMap((provider) => spansOfKeys(provider, ["use", "model", "env"])),
  ];
}

function settingsIn(root: YamlNode | undefined, faults: FaultCollector): Partial<Settings> {
  const written = root && !isEmpty(root) ? SETTINGS.read(root, "config.yaml", faults) : undefined;
  if (!written) return {};
  const providers = new Map(written.providers?.map(({ key, value }) => [key.text, providerIn(key, value, faults)]));
  const { provider, model, fallback, jobs, max_runs: maxRuns, language, notify, ignore } = written;
  return {
    ...(provider && { provider: provider.text }),
    ...(model?.text && { model: model.text }),
    ...(fallback && { fallback: fallbackOf(fallback) }),
    ...(jobs && { jobs }),
    ...(maxRuns && { maxRuns }),
    ...(ignore && { ignore: ignore.map((pattern) => pattern.text) }),
    language,
    notify,
    providers,
  };
}

/** Returns the keys that the text sets. An error throws `settings-invalid`; warnings go to `warn`. */
export async function readSettings(
  text: string,
  path: string,
  warn?: (warning: Localized) => void,
): Promise<Partial<Settings>> {
  const faults = new FaultCollector(path, text);
  const root = readYaml(faults);
  const [strict, lenient] = [new FaultCollector(path, text), lenientSpans(root)];
  const settings = settingsIn(root, strict);
  for (const fault of strict.found) {
    const onlyWarns = lenient.some(({ at, end }) => at <= fault.at && fault.at < end);
    faults.add(onlyWarns ? "warning" : fault.severity, fault, fault.what, fault.cure);
  }
  const found = await locateFaults([faults]);
  if (faults.errors > 0) throw new WfeError("settings-invalid", showFaults(found));
  for (const warning of found) warn?.(showFault(warning));
  return settings;
}

/** Ignores faults. A syntax error hides the whole file from YAML, so the `language` line is then parsed by itself. */
export function readLanguage(text: string): Language | undefined {
  const parse = (yaml = ""): YamlNode | undefined => readYaml(new FaultCollector("", yaml));
  const root = parse(text) ?? parse(text.split("\n").findLast((line) => line.startsWith("language:")));
  return settingsIn(root, new FaultCollector("", text)).language;
}
