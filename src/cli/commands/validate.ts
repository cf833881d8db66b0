import { providersOf } from "../../core/agent-choice.ts";
import { type Step, withNested } from "../../core/workflow.ts";
import { wfeHome } from "../../files/paths.ts";
import { counted, type Localized, words } from "../../messages/localization.ts";
import { EXIT } from "../../messages/wfe-error.ts";
import { missingVariable } from "../../providers/provider-env.ts";
import { checkDefaultProvider, providerNames } from "../../providers/provider-registry.ts";
import { loadSettings, type Settings } from "../../settings/load-settings.ts";
import { listTemplates, type TemplateSearchOptions } from "../../template/find.ts";
import { type LocatedFault, showFault, shownPath } from "../../yaml/show-faults.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

const NO_TEMPLATES = words(
  "You have no templates to check. Start one: wfe new NAME",
  "你还没有可检查的模板。新建一个：wfe new 名称",
);

/** The templates to check. Test files are dropped from a list, because a shell's `*.yaml` matches them too. */
function templatesToCheck(args: string[], where: TemplateSearchOptions): string[] {
  if (args.length > 0) return args.length > 1 ? args.filter((ref) => !/\.test\.ya?ml$/.test(ref)) : args;
  return listTemplates(where).flatMap(({ source, path }) => (source === "bundled" ? [] : path));
}

/** The warnings for environment variables that these steps' providers need and that are not set. */
function missingVariables(steps: Step[], settings: Settings): Localized[] {
  const used = withNested(steps).flatMap((step) => (step.kind === "agent" ? providersOf({}, step, settings) : []));
  return [...new Set(used.map(({ provider }) => provider))].flatMap(
    (name) => missingVariable(name, settings, process.env)?.what ?? [],
  );
}

function verdict(path: string, faults: LocatedFault[]): Localized {
  const errors = faults.filter(({ severity }) => severity === "error").length;
  const warnings = faults.length - errors;
  return words(
    `${path}: ${errors ? counted(errors, "error") : "valid"}${warnings ? `, ${counted(warnings, "warning")}` : ""}`,
    `${path}：${errors ? `${errors} 个错误` : "有效"}${warnings ? `，${warnings} 个警告` : ""}`,
  );
}

export const command: CliCommand = {
  group: "author",
  usage: "[template…]",
  summary: words(
    "Check templates without running them; by default, all of your own",
    "检查模板而不运行；默认检查你自己的全部模板",
  ),
  example: "wfe validate my-chain --strict",
  flags: { strict: { help: words("Fail on warnings too", "有警告也算失败") }, json: JSON_FLAG },
  async run({ args, flags, out }) {
    const home = wfeHome();
    const settings = await loadSettings(home, out.tell);
    checkDefaultProvider(settings);
    const where = { home, cwd: process.cwd(), language: settings.language };
    const { faultJson, validateTemplate } = await import("../../template/validate.ts");
    const { hiddenWarning } = await import("../../template/load.ts");
    const [templates, all]: [string[], ReturnType<typeof faultJson>[]] = [[], []];
    const providers = providerNames(settings.providers);
    for (const ref of templatesToCheck(args, where)) {
      const { path, hides, language, workflow, faults } = await validateTemplate(ref, where, providers);
      if (language) out.setLanguage(language);
      templates.push(path);
      all.push(...faults.map((fault) => faultJson(fault, out.language)));
      for (const hidden of hides) out.tell(hiddenWarning(hidden, path));
      // A missing variable only warns, because a template may be checked on a machine without the API keys.
      for (const missing of missingVariables(workflow?.steps ?? [], settings)) out.tell(missing);
      if (flags.has("json")) continue;
      for (const fault of faults) out.tell(`${out.text(showFault(fault))}\n`);
      out.print(verdict(shownPath(path), faults));
    }
    const ok = !all.some(({ severity }) => severity === "error" || flags.has("strict"));
    if (flags.has("json")) out.json({ ok, templates, faults: all });
    else if (templates.length === 0) out.tell(NO_TEMPLATES);
    return ok ? EXIT.done : EXIT.failed;
  },
};
