import { wfeHome } from "../../files/paths.ts";
import { oneLine, shellWord } from "../../messages/escape-and-quote.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { languageSetting } from "../../settings/load-settings.ts";
import type { ListedTemplate } from "../../template/catalogue.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

const HEADINGS: [ListedTemplate["source"], Localized][] = [
  ["user", words("Your templates", "你的模板")],
  ["bundled", words("Bundled", "内置模板")],
  ["project", words("In this project", "本项目的模板")],
];

function about({ path, valid, hidden, description, inputs }: ListedTemplate): Localized | string {
  const file = shellWord(path);
  if (!valid) return words(`Has errors. See: wfe validate ${file}`, `有错误。请查看：wfe validate ${file}`);
  if (hidden)
    return words(`Hidden by one above. Its path still works: ${file}`, `被上面的同名模板遮蔽，可用路径调用：${file}`);
  const takes = inputs.map(({ name, required }) => (required ? `${name}=…` : `[${name}=…]`));
  return [oneLine(description, 100), takes.join(" ")].filter(Boolean).join("  ");
}

export const command: CliCommand = {
  group: "run",
  usage: "",
  summary: words("List the templates and their inputs", "列出模板及其输入"),
  example: "wfe list",
  flags: { json: JSON_FLAG },
  async run({ flags, out }) {
    const home = wfeHome();
    const { describeTemplates } = await import("../../template/catalogue.ts");
    const templates = await describeTemplates({ home, cwd: process.cwd(), language: await languageSetting(home) });
    if (flags.has("json")) return out.json(templates);
    const { default: widthOf } = await import("string-width");
    const width = Math.max(...templates.map(({ name }) => widthOf(name)));
    const sections = HEADINGS.flatMap(([source, heading]) => {
      const rows = templates
        .filter((each) => each.source === source && !(each.hidden && source === "bundled"))
        .map((each) => `  ${each.name}${" ".repeat(width - widthOf(each.name))}  ${out.text(about(each))}`.trimEnd());
      return rows.length > 0 ? [out.text(heading), ...rows].join("\n") : [];
    });
    out.print(sections.join("\n\n"));
  },
};
