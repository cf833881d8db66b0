// Claude Code's hook protocol: the fields of an event that we read, and the answers that we give.

export interface HookEvent {
  hook_event_name?: string;
  session_id?: string;
  cwd?: string;
  transcript_path?: string;
  /** Why a session starts: `startup`, `resume`, `clear`, `compact`, `fork`. */
  source?: string;
  /** Set in the events of a subagent. */
  agent_id?: string;
  agent_type?: string;
  /** Set in SubagentStop. */
  agent_transcript_path?: string;
  tool_name?: string;
  tool_use_id?: string;
  tool_input?: {
    prompt?: string;
    command?: string;
    file_path?: string;
    notebook_path?: string;
    message?: string;
    /** The agent to which SendMessage goes. */
    to?: string;
    /** Arguments of wfe's MCP tools. Another server's may be of any type. */
    run?: unknown;
    ticket?: unknown;
  };
  tool_response?: {
    status?: string;
    agentId?: string;
    content?: { text?: string }[];
    success?: boolean;
    resumedAgentId?: string;
  };
  error?: string;
  /** Set if the error is that the user interrupted the tool. */
  is_interrupt?: boolean;
  prompt?: string;
  last_assistant_message?: string;
  /** Set if a hook forced the turn that is now ending. */
  stop_hook_active?: boolean;
  background_tasks?: { id?: string }[];
}

export interface HookAnswer {
  /** Shown to the user, and not to the model. */
  systemMessage?: string;
  decision?: "block";
  reason?: string;
  hookSpecificOutput?: { hookEventName: string | undefined; [key: string]: unknown };
}

/** Claude Code shows the model only the start of a text of more than 10,000 characters. */
export const MAX_NOTE_CHARS = 9000;

/** Gives the model each note on a line of its own, and shows the user the messages in `forUser`. */
export const tellModel = (event: HookEvent, notes: string[], forUser: string[] = []): HookAnswer => ({
  systemMessage: forUser.length > 0 ? forUser.join("\n") : undefined,
  hookSpecificOutput: { hookEventName: event.hook_event_name, additionalContext: notes.join("\n") },
});

export const refuseTool = (reason: string): HookAnswer => ({
  hookSpecificOutput: {
    hookEventName: "PreToolUse",
    permissionDecision: "deny",
    permissionDecisionReason: `wfe: ${reason}`,
  },
});

/** Makes a subagent that wants to stop take another turn. In the main conversation this would show as an error. */
export const keepGoing = (reason: string): HookAnswer => ({ decision: "block", reason });
