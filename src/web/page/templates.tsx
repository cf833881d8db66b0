import type { VNode } from "preact";
import { words } from "../../messages/words.ts";
import type { TemplateCatalogue } from "../shapes.ts";
import { type PolledData, urlOf, usePolledData } from "./api-client.ts";
import { Pending } from "./components.tsx";
import { useTitle } from "./hooks.ts";
import { Icon } from "./icons.tsx";
import { language, say, t } from "./preferences.ts";
import { link } from "./routing.ts";
import { grouped } from "./run-index.ts";

const SOURCES = {
  user: words("Your templates", "你的模板"),
  project: words("In this project", "本项目的模板"),
  bundled: words("Bundled", "内置模板"),
  path: words("Elsewhere", "其他位置"),
};

export const useCatalogue = (): PolledData<TemplateCatalogue> =>
  usePolledData<TemplateCatalogue>(urlOf("templates", { language: language.get() }), () => 5000);

/** Groups the templates by source. The user's own come first, and the bundled ones last. */
export function bySource({
  templates,
}: TemplateCatalogue): [heading: string, templates: TemplateCatalogue["templates"]][] {
  const groups = grouped(templates, ({ source }): string => source);
  return Object.entries(SOURCES).flatMap(([source, heading]) => {
    const group = groups.get(source);
    return group ? [[say(heading), group]] : [];
  });
}

function Tile({
  template: { name, description, valid, inputs },
}: {
  template: TemplateCatalogue["templates"][number];
}): VNode {
  return (
    <li class="card tile">
      <h3>
        <a href={link("templates", name)}>{name}</a>
      </h3>
      {valid ? (
        <a class="button small" href={link("new", name)} aria-label={t(`Run ${name}`, `运行 ${name}`)}>
          <Icon name="play" />
          {t("Run", "运行")}
        </a>
      ) : (
        <span class="badge tone-bad">{t("Has errors", "有错误")}</span>
      )}
      <p class="muted">{valid ? description : t("Open it to see what is wrong.", "打开可查看错误详情。")}</p>
      <p class="tags">
        {inputs.map((input) => (
          <span key={input.name} class="tag">
            {input.name}
            {input.required && "*"}
          </span>
        ))}
      </p>
    </li>
  );
}

export function Templates(): VNode {
  const { data, problem } = useCatalogue();
  useTitle(t("Templates", "模板"));
  return (
    <>
      <div class="heading">
        <h1>{t("Templates", "模板")}</h1>
      </div>
      {data ? (
        bySource(data).map(([heading, templates]) => (
          <section key={heading} class="stack">
            <h2>{heading}</h2>
            <ul class="tiles">
              {templates.map((template) => (
                <Tile key={template.name} template={template} />
              ))}
            </ul>
          </section>
        ))
      ) : (
        <Pending problem={problem} />
      )}
    </>
  );
}
