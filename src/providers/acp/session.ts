// Opens a conversation with an ACP agent, in the mode and with the model that a step needs.
import { resolve } from "node:path";
import * as acp from "@agentclientprotocol/sdk";
import { mentionsClaude } from "../../core/model-names.ts";
import { fieldsOf } from "../events.ts";
import type { AgentCall } from "../provider.ts";
import { afresh } from "../resume.ts";
import { type Send, selectMode, selectModel } from "./options.ts";

interface Session {
  sessionId: string;
  /** The call as it stands: without `resume` where the earlier conversation could not be loaded. */
  call: AgentCall;
  /** False where the agent would report a cost without knowing the model's price. */
  isPriced: boolean;
}

const { initialize, session } = acp.methods.agent;

export async function openSession(agent: acp.ClientContext, asked: AgentCall): Promise<Session> {
  const { agentCapabilities: can, agentInfo } = await agent.request(initialize, {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  const isClaudeCode = /claude/i.test(agentInfo?.name ?? "");
  const configure = async (call: AgentCall, sessionId: string, offers: unknown): Promise<Session> => {
    call.note({ conversation: sessionId });
    const send: Send = (method, params) => agent.request(method, { sessionId, ...params });
    await selectMode(send, fieldsOf(offers), call);
    const model = await selectModel(send, fieldsOf(offers), call, isClaudeCode);
    if (model && model !== "default") call.note({ model });
    // Claude Code makes up a price for another vendor's model. It calls the model that it starts with `default`.
    return { sessionId, call, isPriced: !isClaudeCode || model === "default" || mentionsClaude(model) };
  };
  const additionalDirectories = asked.dirs.map((folder) => resolve(asked.cwd, folder));
  const place = {
    cwd: asked.cwd,
    mcpServers: [],
    ...(can?.sessionCapabilities?.additionalDirectories && { additionalDirectories }),
  };
  if (asked.resume && can?.loadSession) {
    const sessionId = asked.resume.conversation;
    const loaded = await agent.request(session.load, { ...place, sessionId }).catch(() => undefined);
    if (loaded !== undefined) return configure(asked, sessionId, loaded);
  }
  const call = asked.resume ? afresh(asked) : asked;
  const made = await agent.request<acp.NewSessionResponse>(session.new, place);
  return configure(call, made.sessionId, made);
}
