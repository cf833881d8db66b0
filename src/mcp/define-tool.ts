// What a tool is made of, and the arguments and annotations that several tools share.
import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import type { ToolCall } from "./tool-call.ts";

export interface ToolDefinition<Input extends z.ZodRawShape = z.ZodRawShape> {
  name: string;
  title: string;
  description: string;
  inputSchema: Input;
  annotations: ToolAnnotations;
  /** A long answer may be shortened, even if it has no `dispatch`. Programs need `status` and `list` whole. */
  shortens?: true;
  handle(call: ToolCall, args: z.output<z.ZodObject<Input>>): Promise<object>;
}

/** Types the handler's arguments by `inputSchema`, against which the SDK checks them. */
export const defineTool = <Input extends z.ZodRawShape>(tool: ToolDefinition<Input>): ToolDefinition => tool;

export const run = z.string().describe("The run_path, or a part of the run's name that only it has");
export const cwd = z.string().optional().describe("The project's folder; the server's own unless given");
export const inputs = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional();

export const READS = { readOnlyHint: true, openWorldHint: false };
/** A call that moves a run on starts the template's commands, which can do anything. */
export const RUNS_COMMANDS = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true };
