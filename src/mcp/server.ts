import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { ZodRawShape } from "zod";
import { packageVersion } from "../files/paths.ts";
import { DispatchTracker } from "./dispatches.ts";
import { DRIVING_TOOLS } from "./driving-tools.ts";
import { FormManager } from "./form-manager.ts";
import { LISTING_TOOLS } from "./listing-tools.ts";
import { STEERING_TOOLS } from "./steering-tools.ts";
import { type McpConnectionState, ToolCall } from "./tool-call.ts";
import { WORK_TOOLS } from "./work-tools.ts";

const INSTRUCTIONS = `Runs the user's workflow templates. Call "start", carry out each entry of "dispatch" as its "brief" says, \
and give each outcome to "report", whose answer holds what is due next. Go on until "status" is no longer "running" \
and "cleaning_up" is not set: a run that has failed or was cancelled may still dispatch its clean-up. \
Never do a step that was not dispatched. Put each entry of "questions" and "approvals" to the user, and never answer one \
yourself. Give "tell" whatever the user adds or corrects while a run is under way. Where a message names a command such \
as "wfe session next" or "wfe answer", use the tool of that name; "--question" is "question_id", and "wfe reject" is \
"approve" with approved false. After a call that timed out or was cancelled, call "next": it repeats the dispatches \
of the lost answer, so start no ticket twice. If "running" names an agent's step that never reached you, call "resume". \
An answer with "answer_path" is shortened, and that file has all of it.`;

function addTools(server: McpServer, connection: McpConnectionState): void {
  for (const { name, shortens, handle, ...config } of [
    ...LISTING_TOOLS,
    ...DRIVING_TOOLS,
    ...STEERING_TOOLS,
    ...WORK_TOOLS,
  ])
    server.registerTool<ZodRawShape, ZodRawShape>(name, config, (args, request) => {
      const call = new ToolCall(connection, request);
      return call.answer({ name, shortens }, () => handle(call, args));
    });
}

/** Serves on stdin and stdout. The process ends when stdin does. */
export async function serve(): Promise<void> {
  const server = new McpServer({ name: "workflow-engine", version: packageVersion() }, { instructions: INSTRUCTIONS });
  const [dispatches, disconnection] = [new DispatchTracker(), new AbortController()];
  process.stdin.once("end", () => disconnection.abort());
  addTools(server, { dispatches, forms: new FormManager(server.server, disconnection.signal) });
  const transport = new StdioServerTransport();
  // A client discards an answer that crosses its cancellation, and the SDK does not tell us of such late cancellations.
  transport.onmessage = (message) => {
    if ("method" in message && message.method === "notifications/cancelled")
      dispatches.takeBack(message.params?.requestId);
  };
  await server.connect(transport);
}
