import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished } from "vitest";
import { WFE } from "../support/sandbox.ts";

/** A client of `wfe mcp`. With `onForm`, it can show forms. */
export async function connect(box, { onForm } = {}) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: onForm && { elicitation: {} } });
  if (onForm) client.setRequestHandler(ElicitRequestSchema, onForm);
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [WFE, "mcp"],
    env: box.env,
    cwd: box.root,
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const raw = (name, args) => client.callTool({ name, arguments: args });
  async function call(name, args = {}) {
    const { isError, content, structuredContent } = await raw(name, args);
    expect(isError, content[0].text).toBeFalsy();
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    if (structuredContent.dispatch) expect(Buffer.byteLength(content[0].text)).toBeLessThanOrEqual(32_000);
    return structuredContent;
  }
  return { client, transport, pid: transport.pid, raw, call };
}
