// An agent describes a tool call in pieces: an announcement, updates, and perhaps a request for permission.
import type * as acp from "@agentclientprotocol/sdk";
import type { ToolAction } from "../access.ts";
import { fieldsOf, type JsonObject, textOf } from "../events.ts";

export interface ToolCall {
  kind: acp.ToolKind | undefined;
  title: string;
  /** The tool's own name, which only Qwen gives. */
  name: string;
  /** Undefined where the agent does not show it. */
  input: JsonObject | undefined;
  paths: string[];
}

export function merged(earlier: ToolCall | undefined, update: acp.ToolCallUpdate): ToolCall {
  const changed = (update.content ?? []).flatMap((item) => (item.type === "diff" ? [item] : []));
  const paths = [...(update.locations ?? []), ...changed].map(({ path }) => path);
  return {
    // opencode asks about any path outside the project with the kind "other", whatever the call does there.
    kind: update.kind && update.kind !== "other" ? update.kind : earlier?.kind,
    title: update.title ?? earlier?.title ?? "",
    name: textOf(update._meta?.toolName) || (earlier?.name ?? ""),
    input: update.rawInput == null ? earlier?.input : { ...earlier?.input, ...fieldsOf(update.rawInput) },
    paths: [...new Set([...(earlier?.paths ?? []), ...paths])],
  };
}

/** Gemini shows no input, and gives the command as the title. Beside an input, a title may be mere prose. */
const commandOf = ({ input, title }: ToolCall): string => (input ? textOf(input.command) : title);

/** The protocol has kinds of tools and no names, so `allow` reaches a kind by the name that Claude gives it. */
export function actionOf(tool: ToolCall): ToolAction {
  const { paths } = tool;
  switch (tool.kind) {
    case "execute":
      return { tool: "Bash", kind: "run", command: commandOf(tool) };
    case "read":
    case "search":
      return { tool: "Read", kind: "read", paths };
    case "edit":
    case "delete":
    case "move":
      return { tool: "Edit", kind: "edit", paths };
    case "fetch":
      return { tool: tool.input?.query ? "WebSearch" : "WebFetch", kind: "other" };
    default:
      return { tool: tool.name || tool.title || "?", kind: "other" };
  }
}
