import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import type { Json } from "../core/workflow.ts";
import { wfeHome } from "../files/places.ts";
import { packageVersion } from "../files/version.ts";
import { explain } from "../messages/error.ts";
import { chooseLanguage } from "../messages/words.ts";
import { languageSetting } from "../template/settings.ts";
import { Calls } from "./calls.ts";

const INSTRUCTIONS = `Runs the user's workflow templates. Call "start", carry out each entry of "dispatch" as its "brief" says, \
and give each outcome to "report", whose answer holds what is due next. Go on until "status" is no longer "running". \
Never do a step that was not dispatched. Where a message names a command such as "wfe session next" or "wfe approve", \
use the tool of that last word.`;

const run = z.string().describe("The run_path, or a part of the run's name that only it has");
const cwd = z.string().optional().describe("The project's folder; the server's own unless given");
const READS = { readOnlyHint: true, openWorldHint: false };

/** A refusal is a result that the model can act on, not an error of the protocol. */
async function answer(work: (calls: Calls) => Promise<object>): Promise<CallToolResult> {
  const calls = new Calls();
  const language = async (): Promise<"en" | "zh"> => calls.language ?? chooseLanguage(await languageSetting(wfeHome()));
  try {
    const [result, spoken] = [await work(calls), await language()];
    const warnings = [...new Set(calls.warnings.map((warning) => warning[spoken]))];
    const structuredContent = { ...result, ...(warnings.length > 0 && { warnings }) };
    return { content: [{ type: "text", text: JSON.stringify(structuredContent) }], structuredContent };
  } catch (error) {
    return { content: [{ type: "text", text: explain(error, await language()) }], isError: true };
  }
}

function addTools(server: McpServer): void {
  server.registerTool(
    "list",
    {
      description: "The templates with their inputs, and the unfinished runs.",
      inputSchema: { cwd },
      annotations: READS,
    },
    (args) => answer((calls) => calls.list(args.cwd)),
  );
  server.registerTool(
    "start",
    {
      description: "Start a run of a template, which may run commands. Gives the first steps to carry out.",
      inputSchema: {
        template: z.string().describe("A name from list, or a path"),
        inputs: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
        cwd,
      },
    },
    (args) => answer((calls) => calls.start(args.template, args.inputs, args.cwd)),
  );
  server.registerTool(
    "report",
    {
      description: "Give the report of a dispatched step. Gives the steps that are due next.",
      inputSchema: {
        ticket: z.string().describe("The ticket of the dispatch"),
        outcome: z
          .enum(["completed", "rejected", "failed"])
          .describe("rejected: the work that the step judged does not pass"),
        summary: z.string().describe("The result, the findings or the error, in full"),
        data: z.unknown().optional().describe("Where the brief asks for it"),
      },
    },
    ({ ticket, outcome, summary, data }) =>
      answer((calls) => calls.report(ticket, { outcome, summary, data: data as Json })),
  );
  server.registerTool(
    "next",
    {
      description: "Wait for the commands and checks that the engine is running. Gives the steps that are due.",
      inputSchema: { run },
    },
    (args) => answer((calls) => calls.next(args.run)),
  );
  server.registerTool(
    "status",
    { description: "The state of a run and each step's result.", inputSchema: { run }, annotations: READS },
    (args) => answer((calls) => calls.status(args.run)),
  );
  server.registerTool(
    "resume",
    {
      description: "Go on with an interrupted, paused or failed run. Earlier tickets become invalid.",
      inputSchema: { run },
    },
    (args) => answer((calls) => calls.resume(args.run)),
  );
  server.registerTool(
    "approve",
    {
      description: "Pass on the user's answer to an approval. Ask the user first: never decide it yourself.",
      inputSchema: { run, step: z.string(), approved: z.boolean(), comment: z.string().optional() },
    },
    (args) => answer((calls) => calls.approve(args.run, args.step, args.approved, args.comment)),
  );
}

/** Serves on stdin and stdout. The process ends when stdin does. */
export async function serve(): Promise<void> {
  const server = new McpServer({ name: "workflow-engine", version: packageVersion() }, { instructions: INSTRUCTIONS });
  addTools(server);
  await server.connect(new StdioServerTransport());
}
