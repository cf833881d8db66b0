import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { CallToolResult, ServerNotification, ServerRequest } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import type { JsonValue, Language } from "../core/workflow.ts";
import { packageVersion, wfeHome } from "../files/paths.ts";
import { explain } from "../messages/error.ts";
import { chooseLanguage } from "../messages/words.ts";
import { languageSetting } from "../settings/settings.ts";
import { fitAnswer, fitText } from "./answer-size.ts";
import { ApprovalForms } from "./approvals.ts";
import { DispatchTracker } from "./dispatches.ts";
import { type McpConnection, ToolHandlers } from "./tool-handlers.ts";

const INSTRUCTIONS = `Runs the user's workflow templates. Call "start", carry out each entry of "dispatch" as its "brief" says, \
and give each outcome to "report", whose answer holds what is due next. Go on until "status" is no longer "running". \
Never do a step that was not dispatched. Where a message names a command such as "wfe session next" or "wfe approve", \
use the tool of that last word. After a call that timed out or was cancelled, call "next": it repeats the dispatches \
of the lost answer, so start no ticket twice. If "running" names an agent's step that never reached you, call "resume". \
An answer with "answer_path" is shortened, and that file has all of it.`;

const PROGRESS_MS = 1000;

type ToolRequestContext = RequestHandlerExtra<ServerRequest, ServerNotification>;

const run = z.string().describe("The run_path, or a part of the run's name that only it has");
const cwd = z.string().optional().describe("The project's folder; the server's own unless given");

const READS = { readOnlyHint: true, openWorldHint: false };
/** A call that moves a run on starts the template's commands, which can do anything. */
const RUNS_COMMANDS = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true };

/**
 * Sends progress notifications, if the client asked for them. The number counts seconds, because MCP requires it to
 * rise.
 */
function reportProgress(
  handlers: ToolHandlers,
  { _meta, sendNotification }: ToolRequestContext,
): NodeJS.Timeout | undefined {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return setInterval(() => {
    const params = { progressToken, progress: ++progress, message: handlers.progress() };
    // A lost notification does not affect the answer.
    sendNotification({ method: "notifications/progress", params }).catch(() => {});
  }, PROGRESS_MS);
}

function addTools(server: McpServer, connection: McpConnection): void {
  /** Calls a tool's handler. An error becomes a tool result that the model can act on, and not a protocol error. */
  async function answer(
    tool: string,
    extra: ToolRequestContext,
    work: (handlers: ToolHandlers) => Promise<object>,
  ): Promise<CallToolResult> {
    const handlers = new ToolHandlers(connection, extra);
    const language = async (): Promise<Language> =>
      handlers.language ?? chooseLanguage(await languageSetting(wfeHome()));
    const progress = reportProgress(handlers, extra);
    try {
      const [result, answerLanguage] = [await work(handlers), await language()];
      const warnings = [...new Set(handlers.warnings.map((warning) => warning[answerLanguage]))];
      const whole = { ...result, ...(warnings.length > 0 && { warnings }) };
      // Only answers with dispatches are shortened. Programs need `status` and `list` whole, and a client may drop
      // those safely.
      const structuredContent = "dispatch" in whole ? fitAnswer(whole, tool, () => handlers.folder()) : whole;
      return { content: [{ type: "text", text: JSON.stringify(structuredContent) }], structuredContent };
    } catch (error) {
      connection.dispatches.takeBack(extra.requestId);
      return { content: [{ type: "text", text: fitText(explain(error, await language())) }], isError: true };
    } finally {
      clearInterval(progress);
    }
  }

  server.registerTool(
    "list",
    {
      title: "List templates and runs",
      description: "The templates with their inputs, and the unfinished runs.",
      inputSchema: { cwd },
      annotations: READS,
    },
    (args, extra) => answer("list", extra, (handlers) => handlers.list(args.cwd)),
  );
  server.registerTool(
    "start",
    {
      title: "Start a run",
      description: "Start a run of a template, which may run commands. Gives the first steps to carry out.",
      inputSchema: {
        template: z.string().describe("A name from list, or a path"),
        inputs: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
        cwd,
      },
      annotations: RUNS_COMMANDS,
    },
    (args, extra) => answer("start", extra, (handlers) => handlers.start(args.template, args.inputs, args.cwd)),
  );
  server.registerTool(
    "report",
    {
      title: "Report a step",
      description: "Give the report of a dispatched step. Gives the steps that are due next.",
      inputSchema: {
        ticket: z.string().describe("The ticket of the dispatch"),
        outcome: z
          .enum(["completed", "rejected", "failed"])
          .describe("rejected: the work that the step judged does not pass"),
        summary: z.string().describe("The result, the findings or the error, in full"),
        data: z.unknown().optional().describe("Where the brief asks for it"),
      },
      annotations: RUNS_COMMANDS,
    },
    ({ ticket, outcome, summary, data }, extra) =>
      answer("report", extra, (handlers) => handlers.report(ticket, { outcome, summary, data: data as JsonValue })),
  );
  server.registerTool(
    "next",
    {
      title: "Wait for the next steps",
      description:
        "Wait for the commands and checks that the engine is running. Gives the steps that are due. Where the client has forms, it also puts an open approval to the user again.",
      inputSchema: { run },
      annotations: RUNS_COMMANDS,
    },
    (args, extra) => answer("next", extra, (handlers) => handlers.next(args.run)),
  );
  server.registerTool(
    "status",
    {
      title: "Show a run",
      description: "The state of a run and each step's result.",
      inputSchema: { run },
      annotations: READS,
    },
    (args, extra) => answer("status", extra, (handlers) => handlers.status(args.run)),
  );
  server.registerTool(
    "resume",
    {
      title: "Resume a run",
      description: "Go on with an interrupted, paused or failed run. Earlier tickets become invalid.",
      inputSchema: { run },
      annotations: RUNS_COMMANDS,
    },
    (args, extra) => answer("resume", extra, (handlers) => handlers.resume(args.run)),
  );
  server.registerTool(
    "approve",
    {
      title: "Answer an approval",
      description: "Pass on the user's answer to an approval. Ask the user first: never decide it yourself.",
      inputSchema: { run, step: z.string(), approved: z.boolean(), comment: z.string().optional() },
      annotations: RUNS_COMMANDS,
    },
    (args, extra) =>
      answer("approve", extra, (handlers) => handlers.approve(args.run, args.step, args.approved, args.comment)),
  );
  server.registerTool(
    "cancel",
    {
      title: "Cancel a run",
      description:
        "Give a run up and end its commands, when the user asks for that. Stop your own agents of that run too.",
      inputSchema: { run },
      annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
    },
    (args, extra) => answer("cancel", extra, (handlers) => handlers.cancel(args.run)),
  );
}

/** Serves on stdin and stdout. The process ends when stdin does. */
export async function serve(): Promise<void> {
  const server = new McpServer({ name: "workflow-engine", version: packageVersion() }, { instructions: INSTRUCTIONS });
  const [dispatches, disconnection] = [new DispatchTracker(), new AbortController()];
  process.stdin.once("end", () => disconnection.abort());
  addTools(server, { dispatches, approvals: new ApprovalForms(server.server, disconnection.signal) });
  const transport = new StdioServerTransport();
  // A client discards an answer that crosses its cancellation, and the SDK does not tell us of such late cancellations.
  transport.onmessage = (message) => {
    if ("method" in message && message.method === "notifications/cancelled")
      dispatches.takeBack(message.params?.requestId);
  };
  await server.connect(transport);
}
