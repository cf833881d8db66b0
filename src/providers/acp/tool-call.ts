// An agent describes a tool call in pieces: an announcement, updates, and perhaps a request for permission.
import type * as acp from "@agentclientprotocol/sdk";
import type { ToolAction } from "../access.ts";
import { fieldsOf, type JsonObject, textOf } from "../events.ts";

export interface AcpToolCall {
  kind: acp.ToolKind | undefined;
  title: string;
  /** The tool's name. Only Qwen sends it. */
  name: string;
  /** Undefined if the agent does not send the tool's input. */
  input: JsonObject | undefined;
  paths: string[];
}

export function mergeToolCall(earlier: AcpToolCall | undefined, update: acp.ToolCallUpdate): AcpToolCall {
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

/** Gemini sends no input, and puts the command in the title. If there is an input, the title may be only prose. */
const commandOf = ({ input, title }: AcpToolCall): string => (input ? textOf(input.command) : title);

/** ACP has kinds of tools but no names, so each kind gets the name of Claude Code's tool, for `allow` to match. */
export function actionOf(tool: AcpToolCall): ToolAction {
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
