// What a run has come to, beside its status: its outputs, and its early ends, clean-ups and the failures that it went past.
import type { VNode } from "preact";
import type { RunDetail } from "../api-types.ts";
import { Card, Fact, Text, Warnings } from "./components.tsx";
import { Icon } from "./icons.tsx";
import { say, t } from "./preferences.ts";

export function RunNotices({ run: { notices } }: { run: RunDetail }): VNode {
  const plain = notices.filter(({ isWarning }) => !isWarning).map(({ text }) => say(text));
  return (
    <>
      <Warnings warnings={notices.filter(({ isWarning }) => isWarning).map(({ text }) => text)} />
      {plain.length > 0 && (
        <div class="callout tone-quiet" role="status">
          <Icon name="ring" />
          <p>{plain.join("\n")}</p>
        </div>
      )}
    </>
  );
}

/** A run's inputs or outputs, or a template's outputs. */
export function NamedTexts({ texts, code }: { texts: [name: string, text: string][]; code?: boolean }): VNode {
  return (
    <dl class="inputs rows">
      {texts.map(([name, text]) => (
        <Fact key={name} name={name}>
          {text ? <Text text={text} code={code} /> : <span class="muted">{t("empty", "空")}</span>}
        </Fact>
      ))}
    </dl>
  );
}

export function Outputs({ outputs, code }: Pick<RunDetail, "outputs"> & { code?: boolean }): VNode | null {
  if (outputs.length === 0) return null;
  return (
    <Card title={t("Outputs", "输出")}>
      <NamedTexts texts={outputs} code={code} />
    </Card>
  );
}
