// A conversation as the hooks see it: the events that Claude Code sends, in the shapes that it sends them.
import { join } from "node:path";
import { expect } from "vitest";
import { sandbox } from "../support/sandbox.ts";

export const reportText = (outcome, summary) => `Done.\n\n${JSON.stringify({ outcome, summary })}`;

export const contextOf = (answer) => answer?.hookSpecificOutput?.additionalContext;

export const refusalOf = (answer) => answer?.hookSpecificOutput?.permissionDecisionReason;

/** The engine's answer within a hook's. */
export const noteOf = (answer) =>
  JSON.parse(/wfe: (\{.*)/.exec(answer.reason ?? contextOf(answer) ?? refusalOf(answer))[1]);

export const stepsIn = ({ dispatch }) => dispatch.map(({ description }) => description);

/** The test's own process stands for Claude Code. */
export async function hooked(env = {}) {
  const box = sandbox({ CLAUDE_PID: String(process.pid), ...env });
  await box.json(["install", "--json"]);
  async function hook(hook_event_name, fields = {}, options = {}) {
    const input = JSON.stringify({ hook_event_name, cwd: box.project, ...fields });
    const { status, stdout, stderr } = await box.wfe(["hook"], { input, ...options });
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    return stdout ? JSON.parse(stdout) : undefined;
  }
  const envFile = box.write(join(box.root, "env"), "");
  await hook("SessionStart", { source: "startup" }, { env: { CLAUDE_ENV_FILE: envFile } });
  box.env.WFE_HOOKS = /WFE_HOOKS=(.*)/.exec(box.read(envFile))[1];

  let calls = 0;
  const callAgent = (tool_input) =>
    hook("PreToolUse", { tool_name: "Agent", tool_use_id: `toolu_${++calls}`, tool_input });

  /** Launches a dispatch in the background, and gives the agent. */
  async function launch({ description, prompt }) {
    const { updatedInput } = (await callAgent({ description, prompt })).hookSpecificOutput;
    const [tool_use_id, agent_id] = [`toolu_${calls}`, `a${calls}`];
    const tool_response = { status: "async_launched", agentId: agent_id };
    expect(await hook("PostToolUse", { tool_name: "Agent", tool_use_id, tool_response })).toBeUndefined();
    const agent = {
      id: agent_id,
      input: updatedInput,
      uses: (tool_name, tool_input) => hook("PreToolUse", { agent_id, tool_name, tool_input }),
      stops: (last_assistant_message, more) => hook("SubagentStop", { agent_id, last_assistant_message, ...more }),
      notifies: (status = "completed", body = "") =>
        hook("UserPromptSubmit", {
          prompt: `<task-notification>\n<task-id>${agent_id}</task-id>\n<tool-use-id>${tool_use_id}</tool-use-id>\n<status>${status}</status>\n${body}</task-notification>`,
        }),
      /** As in auto mode: the tool's call, and then the message to the main conversation. */
      handsBack: (message) =>
        hook("PostToolUse", {
          agent_id,
          tool_name: "SubagentHandback",
          tool_input: { message },
          tool_response: { success: true },
        }),
      messages: (text, frame = "[Subagent hand-back] The report follows:") =>
        hook("UserPromptSubmit", {
          prompt: `<agent-message from="${agent_id}">\n${frame}\n${text.replace(/^/gm, "  ")}\n</agent-message>`,
        }),
      async reports(outcome, summary = "ok") {
        await agent.stops(reportText(outcome, summary));
        return noteOf(await agent.notifies());
      },
    };
    return agent;
  }

  return {
    box,
    hook,
    callAgent,
    launch,
    runs: (command) => hook("PreToolUse", { tool_name: "Bash", tool_input: { command } }),
    start(template) {
      box.template("flow", template);
      return box.json(["session", "start", "flow"]);
    },
    step: async (id) => (await box.json(["status", "flow"])).steps[id],
  };
}
