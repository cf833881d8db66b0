// Opens a conversation with an ACP agent, in the mode and with the model that a step needs.
import { resolve } from "node:path";
import * as acp from "@agentclientprotocol/sdk";
import { mentionsClaude } from "../../core/model-names.ts";
import { fieldsOf } from "../events.ts";
import type { AgentCall } from "../provider.ts";
import { withoutResume } from "../resume.ts";
import { type SendRequest, selectMode, selectModel } from "./options.ts";

interface AcpSession {
  sessionId: string;
  /** The call, without `resume` if the earlier conversation could not be loaded. */
  call: AgentCall;
  /** False if the agent would report a cost without knowing the model's price. */
  isPriceKnown: boolean;
}

const { initialize, session } = acp.methods.agent;

export async function openSession(agent: acp.ClientContext, requested: AgentCall): Promise<AcpSession> {
  const { agentCapabilities: capabilities, agentInfo } = await agent.request(initialize, {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  const isClaudeCode = /claude/i.test(agentInfo?.name ?? "");
  const configure = async (call: AgentCall, sessionId: string, sessionInfo: unknown): Promise<AcpSession> => {
    call.note({ conversation: sessionId });
    const send: SendRequest = (method, params) => agent.request(method, { sessionId, ...params });
    await selectMode(send, fieldsOf(sessionInfo), call);
    const model = await selectModel(send, fieldsOf(sessionInfo), call, isClaudeCode);
    if (model && model !== "default") call.note({ model });
    // Claude Code makes up a price for another vendor's model. It calls the model that it starts with `default`.
    return { sessionId, call, isPriceKnown: !isClaudeCode || model === "default" || mentionsClaude(model) };
  };
  const additionalDirectories = requested.dirs.map((folder) => resolve(requested.cwd, folder));
  const sessionParams = {
    cwd: requested.cwd,
    mcpServers: [],
    ...(capabilities?.sessionCapabilities?.additionalDirectories && { additionalDirectories }),
  };
  if (requested.resume && capabilities?.loadSession) {
    const sessionId = requested.resume.conversation;
    const loaded = await agent.request(session.load, { ...sessionParams, sessionId }).catch(() => undefined);
    if (loaded !== undefined) return configure(requested, sessionId, loaded);
  }
  const call = requested.resume ? withoutResume(requested) : requested;
  const created = await agent.request<acp.NewSessionResponse>(session.new, sessionParams);
  return configure(call, created.sessionId, created);
}
