// Small pieces that several views share.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { TokenCounts } from "../../core/usage.ts";
import { tokenCount } from "../../messages/cost.ts";
import { printable } from "../../messages/text.ts";
import type { Localized } from "../../messages/words.ts";
import type { Problem } from "../shapes.ts";
import { count } from "./format.ts";
import { Icon } from "./icons.tsx";
import { say, t } from "./preferences.ts";

const LONGEST_AT_ONCE = 50_000;

interface Holder {
  children?: ComponentChildren;
}

export function Card({ title, aside, children }: Holder & { title: string; aside?: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={title}>
      <header class="card-head">
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Holder & { title: string }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Refusal({ problem }: { problem: Problem | undefined }): VNode | null {
  if (!problem) return null;
  return (
    <div class="callout tone-bad" role="alert">
      <Icon name="alert" solid />
      <p>
        <strong>{say(problem.what)}</strong>
        {problem.remedy && `\n${say(problem.remedy)}`}
      </p>
    </div>
  );
}

export function Warnings({ warnings, children }: Holder & { warnings: Localized[] }): VNode | null {
  if (warnings.length === 0) return null;
  return (
    <div class="callout tone-back" role="status">
      <Icon name="alert" solid />
      <p>{warnings.map(say).join("\n")}</p>
      {children}
    </div>
  );
}

/** Stands in for what the server has not sent yet, or has refused. */
export function Pending({ problem }: { problem: Problem | undefined }): VNode {
  if (problem) return <Refusal problem={problem} />;
  return (
    <p class="loading" role="status">
      {t("Loading…", "加载中…")}
    </p>
  );
}

/** Someone else's text, as it is: never markup. */
export function Text({ text, code }: { text: string; code?: boolean }): VNode {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && text.length > LONGEST_AT_ONCE;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <div class={code ? "text code" : "text"} tabIndex={0}>
      {printable(isCut ? text.slice(0, LONGEST_AT_ONCE) : text).trimEnd()}
      {isCut && (
        <button type="button" class="button small" onClick={() => setWhole(true)}>
          {t(`Show all ${count(text.length)} characters`, `显示全部 ${count(text.length)} 个字符`)}
        </button>
      )}
    </div>
  );
}

export interface Tab {
  href: string;
  label: ComponentChildren;
  current: boolean;
}

export function Tabs({ name, tabs, look = "tabs" }: { name: string; tabs: Tab[]; look?: "tabs" | "pills" }): VNode {
  return (
    <nav class={look} aria-label={name}>
      {tabs.map(({ href, label, current }, at) => (
        <a key={at} href={href} aria-current={current ? "true" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

export function Fact({ name, children }: Holder & { name: string }): VNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function Crumbs({ href, from, children }: Holder & { href: string; from: string }): VNode {
  return (
    <p class="crumbs">
      <a href={href}>{from}</a>
      <Icon name="chevron" />
      {children}
    </p>
  );
}

export function TokensFact({ tokens }: { tokens: TokenCounts }): VNode {
  const kinds = [
    `${t("Input", "输入")} ${count(tokens.input)}`,
    `${t("Output", "输出")} ${count(tokens.output)}`,
    `${t("Read from the cache", "读取缓存")} ${count(tokens.cache_read)}`,
    `${t("Written to the cache", "写入缓存")} ${count(tokens.cache_write)}`,
  ];
  return (
    <Fact name={t("Tokens", "Token")}>
      <span title={kinds.join("\n")}>{tokenCount(tokens)}</span>
    </Fact>
  );
}
