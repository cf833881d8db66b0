import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import type { JsonValue } from "../core/workflow.ts";
import { packageVersion } from "../files/paths.ts";
import { DispatchTracker } from "./dispatches.ts";
import { FormManager } from "./form-manager.ts";
import { type McpConnectionState, ToolCallHandler } from "./tool-call.ts";

const INSTRUCTIONS = `Runs the user's workflow templates. Call "start", carry out each entry of "dispatch" as its "brief" says, \
and give each outcome to "report", whose answer holds what is due next. Go on until "status" is no longer "running". \
Never do a step that was not dispatched. Put each entry of "questions" and "approvals" to the user, and never answer one \
yourself. Give "tell" whatever the user adds or corrects while a run is under way. Where a message names a command such \
as "wfe session next" or "wfe answer", use the tool of that name; "--question" is "question_id", and "wfe reject" is \
"approve" with approved false. After a call that timed out or was cancelled, call "next": it repeats the dispatches \
of the lost answer, so start no ticket twice. If "running" names an agent's step that never reached you, call "resume". \
An answer with "answer_path" is shortened, and that file has all of it.`;

const run = z.string().describe("The run_path, or a part of the run's name that only it has");
const cwd = z.string().optional().describe("The project's folder; the server's own unless given");
const inputs = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional();
const questionId = z
  .number()
  .int()
  .optional()
  .describe("The question_id of what the user was shown. Always give it: it keeps the answer from a later question");

const READS = { readOnlyHint: true, openWorldHint: false };
/** A call that moves a run on starts the template's commands, which can do anything. */
const RUNS_COMMANDS = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true };

interface ToolDefinition<Input extends z.ZodRawShape> {
  title: string;
  description: string;
  inputSchema: Input;
  annotations: ToolAnnotations;
  handle(call: ToolCallHandler, args: z.output<z.ZodObject<Input>>): Promise<object>;
}

function addTools(server: McpServer, connection: McpConnectionState): void {
  function add<Input extends z.ZodRawShape>(name: string, { handle, ...config }: ToolDefinition<Input>): void {
    server.registerTool<z.ZodRawShape, z.ZodRawShape>(name, config, (args, request) => {
      const call = new ToolCallHandler(connection, request);
      // The SDK has checked the arguments against `inputSchema`.
      return call.answer(name, () => handle(call, args as z.output<z.ZodObject<Input>>));
    });
  }

  add("list", {
    title: "List templates and runs",
    description: "The templates with their inputs, and the unfinished runs.",
    inputSchema: { cwd },
    annotations: READS,
    handle: (call, { cwd }) => call.list(cwd),
  });
  add("start", {
    title: "Start a run",
    description: "Start a run of a template, which may run commands. Gives the first steps to carry out.",
    inputSchema: {
      template: z.string().describe("A name from list, or a path"),
      inputs,
      cwd,
    },
    annotations: RUNS_COMMANDS,
    handle: (call, { template, inputs, cwd }) => call.start(template, inputs, cwd),
  });
  add("report", {
    title: "Report a step",
    description: "Give the report of a dispatched step. Gives the steps that are due next.",
    inputSchema: {
      ticket: z.string().describe("The ticket of the dispatch"),
      outcome: z
        .enum(["completed", "rejected", "failed", "question"])
        .describe(
          "rejected: the work that the step judged does not pass. question: the step needs the user's decision",
        ),
      summary: z.string().describe("The result, the findings, the error or the question, in full"),
      choices: z.array(z.string()).optional().describe("With a question: answers to suggest"),
      data: z.unknown().optional().describe("Where the brief asks for it"),
    },
    annotations: RUNS_COMMANDS,
    handle: (call, { ticket, data, ...report }) => call.report(ticket, { ...report, data: data as JsonValue }),
  });
  add("next", {
    title: "Wait for the next steps",
    description:
      "Wait for the commands and checks that the engine is running. Gives the steps that are due. Where the client has forms, it also puts an open question or approval to the user again.",
    inputSchema: { run },
    annotations: RUNS_COMMANDS,
    handle: (call, { run }) => call.next(run),
  });
  add("status", {
    title: "Show a run",
    description: "The state of a run and each step's result.",
    inputSchema: { run },
    annotations: READS,
    handle: (call, { run }) => call.status(run),
  });
  add("summary", {
    title: "Sum up a run's work",
    description:
      "The files that a run changed, its commits, what it left uncommitted and why, and what others changed meanwhile.",
    inputSchema: { run },
    annotations: READS,
    handle: (call, { run }) => call.summary(run),
  });
  add("diff", {
    title: "Show a run's changes",
    description: "The work of a run, or of one step, as a diff. It leaves out the user's own changes.",
    inputSchema: {
      run,
      step: z.string().optional(),
      stat: z.boolean().optional().describe("Only the files, with their changed lines"),
    },
    annotations: READS,
    handle: (call, { run, step, stat }) => call.diff(run, step, stat),
  });
  add("resume", {
    title: "Resume a run",
    description:
      'Go on with an interrupted, paused or failed run. Earlier tickets become invalid, except those that the answer lists under "running". Give inputs, cwd, from or skip only when the user asks for that.',
    inputSchema: {
      run,
      inputs: inputs.describe("New values, for what is still to be done"),
      cwd: z.string().optional().describe("Where the project is now, if it has moved"),
      from: z.string().optional().describe("Do this step again, with all that depends on it"),
      skip: z.array(z.string()).optional().describe("Steps to go on without"),
    },
    annotations: RUNS_COMMANDS,
    handle: (call, { run, ...changes }) => call.resume(run, changes),
  });
  add("rerun", {
    title: "Run again",
    description: "Start a new run with the template, inputs, options and folder of an earlier one.",
    inputSchema: { run, inputs: inputs.describe("Values to change") },
    annotations: RUNS_COMMANDS,
    handle: (call, { run, inputs }) => call.rerun(run, inputs),
  });
  add("approve", {
    title: "Answer an approval",
    description: "Pass on the user's answer to an approval. Ask the user first: never decide it yourself.",
    inputSchema: {
      run,
      step: z.string(),
      approved: z.boolean(),
      comment: z.string().optional(),
      question_id: questionId,
    },
    annotations: RUNS_COMMANDS,
    handle: (call, { run, step, approved, comment, question_id }) =>
      call.approve(run, step, approved, comment, question_id),
  });
  add("answer", {
    title: "Answer a question",
    description:
      "Pass on the user's answer to a step's question, or their choice at an approval that has choices. Ask the user first: never answer it yourself.",
    inputSchema: {
      run,
      step: z.string(),
      text: z.string().describe("The user's own words. Write a choice out"),
      question_id: questionId,
    },
    annotations: RUNS_COMMANDS,
    handle: (call, { run, step, text, question_id }) => call.answerQuestion(run, step, text, question_id),
  });
  add("tell", {
    title: "Give a run a note",
    description:
      "Pass on what the user adds or corrects during a run. All later briefs hold it as the user's words, so add nothing of your own.",
    inputSchema: {
      run,
      text: z.string().describe("The user's own words"),
      from: z
        .string()
        .optional()
        .describe("Also do this step again, with all that depends on it. Stop your own agents of those steps"),
    },
    annotations: RUNS_COMMANDS,
    handle: (call, { run, text, from }) => call.tell(run, text, from),
  });
  add("pause", {
    title: "Pause a run",
    description: 'Start no more steps until "resume", when the user asks for that. Steps at work end as usual.',
    inputSchema: { run },
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false },
    handle: (call, { run }) => call.pause(run),
  });
  add("cancel", {
    title: "Cancel a run",
    description:
      "Give a run up and end its commands, when the user asks for that. Stop your own agents of that run too.",
    inputSchema: { run },
    annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
    handle: (call, { run }) => call.cancel(run),
  });
  add("undo", {
    title: "Undo a run's changes",
    description:
      "Take back a run's changes to files, and its commits, only when the user asks for that. Without a step, it also cancels an unfinished run. The user's own edits stay.",
    inputSchema: {
      run,
      step: z.string().optional().describe("Only this step and all that depend on it, which become pending"),
      dry_run: z.boolean().optional().describe("Only say what would happen"),
      redo: z.boolean().optional().describe("Take back the latest undo instead"),
    },
    // A revert runs the repository's commit hooks.
    annotations: RUNS_COMMANDS,
    handle: (call, { run, step, dry_run, redo }) => call.undo(run, { step, dryRun: dry_run, redo }),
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
