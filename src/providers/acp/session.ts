// Opens a conversation with an ACP agent, in the mode and with the model that a step needs.
import { resolve } from "node:path";
import * as acp from "@agentclientprotocol/sdk";
import type { AgentCall } from "../provider.ts";
import { afresh } from "../resume.ts";

type Offers = Pick<acp.NewSessionResponse, "modes" | "configOptions">;

const { initialize, session } = acp.methods.agent;

async function configure(agent: acp.ClientContext, call: AgentCall, sessionId: string, offers: Offers): Promise<void> {
  // An agent may start in a mode in which it never asks, and then no refusal of ours would hold.
  const asking = call.access === "read" ? ["read-only", "default"] : ["default"];
  const modeId = asking.find((id) => offers.modes?.availableModes.some((mode) => mode.id === id));
  if (modeId) await agent.request(session.setMode, { sessionId, modeId });
  if (call.model === undefined) return;
  const configId = offers.configOptions?.find((option) => option.category === "model")?.id ?? "model";
  await agent.request(session.setConfigOption, { sessionId, configId, value: call.model });
}

/** Gives the call as it now stands: without `resume` where the earlier conversation could not be loaded. */
export async function openSession(
  agent: acp.ClientContext,
  asked: AgentCall,
): Promise<{ sessionId: string; call: AgentCall }> {
  const { agentCapabilities: can } = await agent.request(initialize, {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  const additionalDirectories = asked.dirs.map((folder) => resolve(asked.cwd, folder));
  const place = {
    cwd: asked.cwd,
    mcpServers: [],
    ...(can?.sessionCapabilities?.additionalDirectories && { additionalDirectories }),
  };
  if (asked.resume && can?.loadSession) {
    const sessionId = asked.resume.conversation;
    const loaded = await agent.request(session.load, { ...place, sessionId }).catch(() => undefined);
    if (loaded !== undefined) {
      asked.note({ conversation: sessionId });
      await configure(agent, asked, sessionId, loaded ?? {});
      return { sessionId, call: asked };
    }
  }
  const call = asked.resume ? afresh(asked) : asked;
  const made = await agent.request<acp.NewSessionResponse>(session.new, place);
  call.note({ conversation: made.sessionId });
  await configure(agent, call, made.sessionId, made);
  return { sessionId: made.sessionId, call };
}
