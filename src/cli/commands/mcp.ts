import { words } from "../../messages/localization.ts";
import type { CliCommand } from "../command-types.ts";

export const command: CliCommand = {
  group: "serve",
  usage: "",
  summary: words("Let any MCP client drive runs, over stdio", "通过 stdio 让任意 MCP 客户端驱动运行"),
  example: "claude mcp add wfe -- wfe mcp",
  run: async () => (await import("../../mcp/server.ts")).serve(),
};
