import { existsSync } from "node:fs";
import { words } from "../../messages/localization.ts";
import { EXIT, explain, WfeError } from "../../messages/wfe-error.ts";
import { listTemplates, type TemplateSearchOptions } from "../../template/find.ts";
import { showFaults } from "../../yaml/show-faults.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

/** A test file stands for its template, so that a shell's `*.yaml` works. */
async function templatesToTest(args: string[], where: TemplateSearchOptions): Promise<string[]> {
  const named = args.map((ref) => ref.replace(/\.test(\.ya?ml)$/, "$1"));
  if (named.length > 0) return [...new Set(named)];
  const { testFileOf } = await import("../../authoring/read-test-file.ts");
  const own = listTemplates(where).filter(({ source, path }) => source !== "bundled" && existsSync(testFileOf(path)));
  if (own.length > 0) return own.map(({ path }) => path);
  throw new WfeError(
    "no-test-file",
    words("None of your templates has a test file.", "你的模板都还没有测试文件。"),
    words("To see how one starts: wfe test NAME", "查看如何开始：wfe test 名称"),
  );
}

export const command: CliCommand = {
  group: "author",
  usage: "[template…]",
  summary: words(
    "Play a template's test file, with no agent; by default, all of your own",
    "按测试文件演练模板，不调用智能体；默认演练你自己的全部模板",
  ),
  example: "wfe test my-chain",
  flags: { json: JSON_FLAG },
  async run({ args, flags, out }) {
    const { openTemplate, printPage, titleOf, templateSearchOf } = await import("../template-command-helpers.ts");
    const { runTestFile } = await import("../../authoring/run-test-file.ts");
    const { testResultJson, testResultLines } = await import("../../authoring/format-test-results.ts");
    const where = await templateSearchOf(args, out);
    const templates: { template: string; ok: boolean; error?: string }[] = [];
    for (const ref of await templatesToTest(args, where)) {
      try {
        const template = await openTemplate(ref, where, out);
        const result = await runTestFile(template, where);
        const ok = result.faults.length === 0 && result.caseResults.every((verdict) => verdict.ok);
        templates.push({ template: template.path, ok, ...testResultJson(result, out.language) });
        if (flags.has("json")) continue;
        const gap = templates.length > 1 ? [[]] : [];
        if (result.faults.length > 0) out.tell(showFaults(result.faults));
        else printPage([...gap, titleOf(template), ...testResultLines(result, out.language)]);
      } catch (fault) {
        if (!(fault instanceof WfeError)) throw fault;
        const error = explain(fault, out.language);
        templates.push({ template: ref, ok: false, error });
        if (!flags.has("json")) out.tell(error);
      }
    }
    const [failed, total] = [templates.filter(({ ok }) => !ok).length, templates.length];
    if (flags.has("json")) out.json({ ok: failed === 0, templates });
    else if (failed > 0 && total > 1)
      out.print(words(`\n${failed} of ${total} templates failed.`, `\n${total} 个模板中有 ${failed} 个未通过。`));
    return failed > 0 ? EXIT.failed : EXIT.done;
  },
};
