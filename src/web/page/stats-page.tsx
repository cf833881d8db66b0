// The figures of `wfe stats`: in all, over time and by template.
import type { ComponentChildren, VNode } from "preact";
import { words } from "../../messages/localization.ts";
import { FIGURE_WORDS, IN_ALL, unpricedWords } from "../../messages/stats.ts";
import type { RunFigures, RunStats } from "../../views/stats.ts";
import type { StatsResponse } from "../api-types.ts";
import { urlOf, usePolledData } from "./api-client.ts";
import { Card, Empty, Fact, Pending, Tabs, TemplateFilter, Warnings } from "./components.tsx";
import { count } from "./format.ts";
import { Icon } from "./icons.tsx";
import { useTitle } from "./preact-hooks.ts";
import { say, t } from "./preferences.ts";
import { address, link, linkWith, replace } from "./routing.ts";
import { StatsChart } from "./stats-chart.tsx";
import { figureText, periodName, type StatsFigure } from "./stats-figures.ts";

const DEFAULT_SINCE = "30d";
const RANGES = {
  "24h": words("24 hours", "24 小时"),
  "7d": words("7 days", "7 天"),
  "30d": words("30 days", "30 天"),
  "365d": words("1 year", "1 年"),
  all: words("All", "全部"),
};
const UNITS = {
  hour: words("By hour", "按小时"),
  day: words("By day", "按天"),
  week: words("By week", "按周"),
  month: words("By month", "按月"),
  year: words("By year", "按年"),
};
const FIGURES = Object.keys(FIGURE_WORDS) as StatsFigure[];
const CHARTED: StatsFigure[] = ["runs", "rejections", "time", "tokens", "cost"];

function FiguresTable({ head, rows }: { head: string; rows: [ComponentChildren, RunFigures][] }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: keyboard users must be able to scroll this element
    <div class="table figures" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th>{head}</th>
            {FIGURES.map((name) => (
              <th key={name}>{say(FIGURE_WORDS[name])}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([title, figures], at) => (
            <tr key={at}>
              <th scope="row">{title}</th>
              {FIGURES.map((name) => (
                <td key={name}>{figureText(figures, name)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function OverTime({ stats }: { stats: RunStats }): VNode {
  const figure = CHARTED.find((name) => name === address.get().query.figure) ?? "runs";
  const tabs = CHARTED.map((name) => ({
    href: linkWith({ figure: name }),
    label: say(FIGURE_WORDS[name]),
    current: name === figure,
  }));
  const used = stats.periods.filter(({ runs }) => runs > 0).reverse();
  return (
    <Card title={say(UNITS[stats.period])} aside={<Tabs name={t("Figure", "指标")} look="pills" tabs={tabs} />}>
      <StatsChart stats={stats} figure={figure} />
      <details class="chart-numbers">
        <summary>
          <Icon name="chevron" />
          {t("As a table", "以表格查看")}
        </summary>
        <FiguresTable
          head={t("Started", "开始")}
          rows={used.map((period) => [periodName(period.start, stats.period), period])}
        />
      </details>
    </Card>
  );
}

function Figures({ stats }: { stats: RunStats }): VNode {
  const unpriced = unpricedWords(stats);
  const toRuns = (template: string): VNode => <a href={link("runs", "", { template })}>{template}</a>;
  if (stats.runs === 0)
    return (
      <div class="card">
        <Empty title={t("No run was started in this time", "这段时间内没有启动过运行")} />
      </div>
    );
  return (
    <>
      <dl class="facts">
        {FIGURES.map((name) => (
          <Fact key={name} name={say(FIGURE_WORDS[name])}>
            {figureText(stats, name)}
          </Fact>
        ))}
      </dl>
      {unpriced && <p class="muted">{say(unpriced)}</p>}
      <OverTime stats={stats} />
      <Card title={t("By template", "按模板")}>
        <FiguresTable
          head={t("Template", "模板")}
          rows={[
            ...stats.templates.map((each): [VNode, RunFigures] => [toRuns(each.template), each]),
            [say(IN_ALL), stats],
          ]}
        />
      </Card>
    </>
  );
}

export function StatsPage(): VNode {
  const { since = DEFAULT_SINCE, template } = address.use().query;
  const url = urlOf("stats", { since: since === "all" ? undefined : since, template });
  const { data, problem } = usePolledData<StatsResponse>(url, ({ reading }) => (reading ? 300 : 5000));
  const title = t("Statistics", "统计");
  useTitle(title);
  const ranges = Object.entries(RANGES).map(([each, label]) => ({
    href: linkWith({ since: each }),
    label: say(label),
    current: each === since,
  }));
  return (
    <>
      <h1>{title}</h1>
      <div class="filters row wrap">
        <Tabs name={t("Time", "时间范围")} look="pills" tabs={ranges} />
        <TemplateFilter
          templates={data?.templates ?? []}
          chosen={template}
          onChoose={(chosen) => replace(linkWith({ template: chosen }))}
        />
      </div>
      <Warnings warnings={data?.warnings ?? []} />
      {data?.stats && <Figures stats={data.stats} />}
      {data?.reading && (
        <p class="loading" role="status">
          {t(`Reading ${count(data.reading)} runs…`, `正在读取 ${count(data.reading)} 个运行…`)}
        </p>
      )}
      {!data && <Pending problem={problem} />}
    </>
  );
}
