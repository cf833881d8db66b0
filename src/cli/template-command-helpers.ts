// What `plan`, `graph` and `test` share: loading a template as a run would, and printing styled text.
import type { StyledText } from "../authoring/step-labels.ts";
import { wfeHome } from "../files/paths.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { chooseLanguage } from "../messages/localization.ts";
import { loadSettings } from "../settings/load-settings.ts";
import type { TemplateSearchOptions } from "../template/find.ts";
import { type LoadedTemplate, loadTemplate } from "../template/load.ts";
import { capabilitiesOf, printLines, span } from "../terminal/styled-text.ts";
import type { CliOutput } from "./output.ts";

/** Where to look for templates. If no language is set, the output takes the language of the `typed` arguments. */
export async function templateSearchOf(typed: string[], out: CliOutput): Promise<TemplateSearchOptions> {
  const home = wfeHome();
  const { language } = await loadSettings(home, out.tell);
  out.setLanguage(chooseLanguage(language, typed));
  return { home, cwd: process.cwd(), language };
}

export async function openTemplate(ref: string, where: TemplateSearchOptions, out: CliOutput): Promise<LoadedTemplate> {
  const template = await loadTemplate(ref, where);
  out.setLanguage(template.language);
  for (const warning of template.warnings) out.tell(warning);
  return template;
}

export const titleOf = ({ name, workflow }: LoadedTemplate): StyledText[] => [
  { text: oneLine(name), style: "bold" },
  { text: `  ${oneLine(workflow.description)}`, style: "dim" },
];

function trimmed(line: StyledText[]): StyledText[] {
  return line.slice(0, line.findLastIndex(({ text }) => text.trim()) + 1).map(({ text, style }) => span(text, style));
}

export const printPage = (lines: StyledText[][]): void => printLines(lines.map(trimmed), capabilitiesOf(1));
