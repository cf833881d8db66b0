import { render, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { connection, notices } from "./api-client.ts";
import { Button, Warnings } from "./components.tsx";
import { Icon } from "./icons.tsx";
import { NewRun } from "./new-run.tsx";
import { isDark, language, switchLanguage, switchTheme, t } from "./preferences.ts";
import { address, link } from "./routing.ts";
import { Runs } from "./run-list-page.tsx";
import { RunPage } from "./run-page.tsx";
import { StatsPage } from "./stats-page.tsx";
import { TemplatePage, Templates } from "./templates.tsx";

function TopBar({ view }: { view: string }): VNode {
  const dark = isDark.use();
  const theme = dark ? t("Light theme", "浅色主题") : t("Dark theme", "深色主题");
  const entry = (name: string, label: string): VNode => (
    <a href={link(name)} aria-current={view === name ? "page" : undefined}>
      {label}
    </a>
  );
  return (
    <header class="top row">
      <a class="brand row" href={link("runs")} aria-label="wfe">
        <img src={`/icon.svg${location.search}`} alt="" />
        <span>wfe</span>
      </a>
      <nav aria-label={t("Main", "主导航")}>
        {entry("runs", t("Runs", "运行"))}
        {entry("templates", t("Templates", "模板"))}
        {entry("stats", t("Stats", "统计"))}
      </nav>
      <Button look="plain" label={t("中文", "English")} lang={t("zh-CN", "en")} onClick={switchLanguage} />
      <Button look="plain" icon={dark ? "sun" : "moon"} label={theme} iconOnly onClick={switchTheme} />
      <a class="button primary" href={link("new")} aria-label={t("New run", "新建运行")}>
        <Icon name="plus" />
        <span>{t("New run", "新建运行")}</span>
      </a>
    </header>
  );
}

function Connection(): VNode {
  const messages = {
    up: "",
    down: t("Connection lost. Trying again… Runs go on meanwhile.", "连接已断开，正在重试…运行不受影响。"),
    replaced: t(
      "The dashboard was restarted. Open the new address that wfe ui printed, and this page will follow.",
      "仪表盘已重启。请打开 wfe ui 打印的新地址，本页会随之恢复。",
    ),
  };
  return (
    <p class="connection" role="status">
      {messages[connection.use()]}
    </p>
  );
}

function View({ view, name }: { view: string; name: string }): VNode {
  if (view === "new") return <NewRun name={name} />;
  if (view === "stats") return <StatsPage />;
  if (view === "templates") return name ? <TemplatePage key={name} name={name} /> : <Templates />;
  return name ? <RunPage key={name} name={name} /> : <Runs />;
}

const dismiss = (): void => notices.set([]);

function App(): VNode {
  language.use();
  const { view, name } = address.use();
  const main = useRef<HTMLElement>(null);
  const isFirst = useRef(true);
  // Choosing another template in the new-run form is no change of page, so the form keeps its focus.
  const pageKey = view === "new" ? view : `${view}/${name}`;
  useLayoutEffect(() => {
    scrollTo(0, 0);
    if (!isFirst.current) main.current?.focus({ preventScroll: true });
    isFirst.current = false;
  }, [pageKey]);
  return (
    <>
      <TopBar view={view} />
      <main ref={main} tabIndex={-1}>
        <Warnings warnings={notices.use()}>
          <Button look="plain small" icon="close" label={t("Dismiss", "关闭")} iconOnly onClick={dismiss} />
        </Warnings>
        <View view={view} name={name} />
        <Connection />
      </main>
    </>
  );
}

render(<App />, document.body);
