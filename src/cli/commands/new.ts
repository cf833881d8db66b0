import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expandTilde, wfeHome } from "../../files/paths.ts";
import { shellWord } from "../../messages/escape-and-quote.ts";
import { chooseLanguage, type Localized, words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { languageSetting } from "../../settings/load-settings.ts";
import { findTemplate, matchingTemplates, stemOf, templatesFolder } from "../../template/find.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

const alreadyThere = (path: string, cure: Localized): WfeError =>
  new WfeError(
    "template-exists",
    words(`${path} already exists, and was left as it is.`, `${path} 已存在，未作改动。`),
    cure,
  );

/** The file for the new template. A name with a slash or an extension is a path. */
function pathFor(name: string, home: string): string {
  const file = /\.ya?ml$/i.test(name) ? name : `${name}.yaml`;
  const path = file === name || name.includes("/") ? resolve(expandTilde(file)) : join(templatesFolder(home), file);
  if (/^$|^[.\s]|\.test$|\p{Cc}/u.test(stemOf(path))) {
    throw new WfeError(
      "usage",
      words(`"${name}" cannot name a template.`, `「${name}」不能用作模板名。`),
      words(
        "A name cannot start with a dot or end in .test. Try: my-chain",
        "名称不能以点开头，也不能以 .test 结尾。例如：my-chain",
      ),
    );
  }
  const taken = [path, ...[".yaml", ".yml"].map((end) => join(dirname(path), stemOf(path) + end))].find(existsSync);
  if (!taken) return path;
  throw alreadyThere(taken, words("Edit that file, or choose another name.", "请直接编辑该文件，或换一个名字。"));
}

function writePrompts(folder: string, prompts: ReadonlyMap<string, string>): void {
  if (existsSync(folder))
    throw alreadyThere(folder, words("Move that folder, or choose another name.", "请移走该目录，或换一个名字。"));
  mkdirSync(folder);
  for (const [name, text] of prompts) writeFileSync(join(folder, name), text);
}

async function copyTestFile(source: string, copy: string): Promise<void> {
  const { testFileOf } = await import("../../authoring/read-test-file.ts");
  const [from, to] = [testFileOf(source), testFileOf(copy)];
  if (existsSync(from) && !existsSync(to)) writeFileSync(to, readFileSync(from), { flag: "wx" });
}

export const command: CliCommand = {
  group: "author",
  usage: "<name>",
  summary: words("Start a template of your own", "新建一个自己的模板"),
  example: "wfe new my-chain --from fix-chain\nwfe new .workflows/release.yaml",
  flags: {
    from: { value: "<template>", help: words("Start from a copy of this template", "以该模板的副本为起点") },
    json: JSON_FLAG,
  },
  async run({ args: [name = ""], flags, out }) {
    const home = wfeHome();
    const language = chooseLanguage(await languageSetting(home), [name]);
    out.setLanguage(language);
    const where = { home, cwd: process.cwd(), language };
    const path = pathFor(name, home);
    const from = flags.text("from");
    const { copyOf, promptsFolderOf, starterText } = await import("../../template/scaffold.ts");
    const source = from === undefined ? undefined : findTemplate(from, where).path;
    const copy = source === undefined ? undefined : copyOf(source, path, where);
    const prompts = copy?.prompts.size ? promptsFolderOf(path) : undefined;
    mkdirSync(dirname(path), { recursive: true });
    if (copy && prompts) writePrompts(prompts, copy.prompts);
    writeFileSync(path, copy?.text ?? starterText(path, language), { flag: "wx" });
    if (source !== undefined) await copyTestFile(source, path);
    if (flags.has("json")) out.json({ name: stemOf(path), path, prompts });
    else out.print(path);
    if (prompts) out.tell(words(`Its prompts are in ${prompts}.`, `它的提示词在 ${prompts}。`));
    const [first, second] = matchingTemplates(stemOf(path), where);
    const isFirst = first?.path === path;
    if (isFirst && second) out.tell(words(`It takes the place of ${second.path}.`, `它将取代 ${second.path}。`));
    const check = `wfe validate ${shellWord(isFirst ? first.name : path)}`;
    out.tell(words(`Edit it, then check it: ${check}`, `编辑后可以这样检查：${check}`));
  },
};
