import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { printable } from "../../messages/escape-and-quote.ts";
import type { RunDetail, RunDiffView } from "../api-types.ts";
import { runApi, urlOf, usePolledData } from "./api-client.ts";
import { Empty, Pending, Text } from "./components.tsx";
import { counted } from "./format.ts";
import { Icon } from "./icons.tsx";
import { type FilePatch, readPatch } from "./parse-git-diff.ts";
import { t } from "./preferences.ts";

/** Files start expanded until they add up to this many lines, and the rest start collapsed. */
const MAX_OPEN_LINES = 1000;
const SIGNS = { added: "+", removed: "−", same: "", heading: "" };

function LineCounts({ files }: { files: FilePatch[] }): VNode {
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  return (
    <span class="tally">
      <span class="tone-good">+{sum("added")}</span> <span class="tone-bad">−{sum("removed")}</span>
    </span>
  );
}

function File({ file, startsOpen }: { file: FilePatch; startsOpen: boolean }): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="card file" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <code>{file.name}</code>
        <LineCounts files={[file]} />
      </summary>
      {isOpen &&
        file.lines.map(({ kind, text, before, after }, at) => (
          <div key={at} class={`line line-${kind}`}>
            <span>{before}</span>
            <span>{after}</span>
            <span>{SIGNS[kind]}</span>
            <code>{printable(text)}</code>
          </div>
        ))}
    </details>
  );
}

export function Diff({ run }: { run: RunDetail }): VNode {
  const url = urlOf(runApi(run.name, "/changes"));
  const { data, problem } = usePolledData<RunDiffView>(url, () => (run.active ? 4000 : undefined), String(run.active));
  const { files, notes } = useMemo(() => readPatch(data?.diff ?? ""), [data]);
  if (!data) return <Pending problem={problem} />;
  if (files.length + notes.length === 0) {
    const noGit = t(
      "It did not start in a git repository, or engine.py started it.",
      "它不是在 git 仓库中启动的，或由 engine.py 启动。",
    );
    return (
      <div class="card">
        {data.diff === null ? (
          <Empty title={t("This run has no diff", "这次运行没有可比较的改动")}>{noGit}</Empty>
        ) : (
          <Empty title={t("No file has changed since the run began", "运行开始以来没有文件被改动")} />
        )}
      </div>
    );
  }
  let lines = 0;
  return (
    <>
      <p class="diff-about row wrap">
        <strong>{counted(files.length, "file", "个文件")}</strong>
        <LineCounts files={files} />
        <span class="muted">
          {data.branch
            ? t(`From the run's start to the branch ${data.branch}`, `从运行开始到分支 ${data.branch}`)
            : t(
                "From the run's start to the files as they are now, later edits included",
                "从运行开始到文件的当前状态，含此后的其他改动",
              )}
        </span>
      </p>
      {files.map((file) => {
        lines += file.lines.length;
        return <File key={file.name} file={file} startsOpen={lines <= MAX_OPEN_LINES} />;
      })}
      {notes.map((note) => (
        <div key={note} class="card panel-body">
          <Text text={note} code />
        </div>
      ))}
    </>
  );
}
