// Opens a conversation with an ACP agent, in the mode and with the model that a step needs.
import { resolve } from "node:path";
import * as acp from "@agentclientprotocol/sdk";
import { isClaudeModel, mentionsClaude } from "../../core/agent-choice.ts";
import { words } from "../../messages/localization.ts";
import { fieldsOf, type JsonObject, listOf, textOf } from "../agent-output.ts";
import { earlierOf, noteConversation, withoutResume } from "../agent-process.ts";
import { logLine } from "../call-result.ts";
import type { AgentCallParameters } from "../provider-interface.ts";

/** A session's mode or model. An agent offers it in `configOptions`, or in an older list with its own method. */
interface SessionSelector {
  current: string;
  choices: { id: string; name: string }[];
  /** The request that selects `id`, without the session's id. */
  request(id: string): [method: string, params: object];
}

const { initialize, session } = acp.methods.agent;

const choicesIn = (list: unknown[], key: string): SessionSelector["choices"] =>
  list.map(fieldsOf).map((entry) => ({ id: textOf(entry[key]), name: textOf(entry.name) }));

const optionIn = (sessionInfo: JsonObject, category: string): JsonObject | undefined =>
  listOf(sessionInfo.configOptions)
    .map(fieldsOf)
    .find((option) => option.category === category);

function optionSelector(option: JsonObject): SessionSelector {
  const ungrouped = listOf(option.options).flatMap((entry) => fieldsOf(entry).options ?? entry);
  return {
    current: textOf(option.currentValue),
    choices: choicesIn(ungrouped, "value"),
    request: (value) => [session.setConfigOption, { configId: option.id, value }],
  };
}

function modeSelector(sessionInfo: JsonObject): SessionSelector {
  if (!sessionInfo.modes) return optionSelector(optionIn(sessionInfo, "mode") ?? {});
  const { currentModeId, availableModes } = fieldsOf(sessionInfo.modes);
  return {
    current: textOf(currentModeId),
    choices: choicesIn(listOf(availableModes), "id"),
    request: (modeId) => [session.setMode, { modeId }],
  };
}

function modelSelector(sessionInfo: JsonObject): SessionSelector {
  const option = optionIn(sessionInfo, "model");
  if (option || !sessionInfo.models) return optionSelector(option ?? { id: "model" });
  const { currentModelId, availableModels } = fieldsOf(sessionInfo.models);
  return {
    current: textOf(currentModelId),
    choices: choicesIn(listOf(availableModels), "modelId"),
    request: (modelId) => ["session/set_model", { modelId }],
  };
}

/** Qwen writes the model `m` as `m(openai)` or `$runtime|openai|m(openai)`. */
const undecorated = (id: string): string => id.replace(/^\$runtime\|[^|]*\||\([\w-]+\)$/g, "");

/** Finds the agent's id for a model that the user gave by id, by display name, or by id without `vendor/`. */
function offeredId({ current, choices }: SessionSelector, model: string): string | undefined {
  if (choices.some(({ id }) => id === model)) return model;
  const matches = choices
    .filter(({ id, name }) => name === model || undecorated(id) === model || id.endsWith(`/${model}`))
    .map(({ id }) => id);
  if (matches.includes(current)) return current;
  return matches.length === 1 ? matches[0] : undefined;
}

/** Sends a request about one session. */
type SessionRequestFunction = (method: string, params: object) => Promise<unknown>;

/** Selects a mode in which the agent asks for permission. If it never asked, nothing could be denied. */
async function selectMode(
  send: SessionRequestFunction,
  modes: SessionSelector,
  { access }: AgentCallParameters,
): Promise<void> {
  // `plan` comes last: it may also forbid the commands that a step allows.
  const wanted = access === "read" ? ["read-only", "default", "plan"] : ["default"];
  const mode = wanted.find((id) => modes.choices.some((choice) => choice.id === id));
  if (mode) await send(...modes.request(mode));
}

/** Adds some of the models that the agent offers to its error about an unknown model. */
function withChoices(error: unknown, call: AgentCallParameters, { choices }: SessionSelector): unknown {
  if (!(error instanceof acp.RequestError) || choices.length === 0) return error;
  const ids = choices.map(({ id }) => undecorated(id));
  const similar = ids.filter((id) => id.includes(call.model ?? ""));
  const some = (similar.length > 0 ? similar : ids).slice(0, 10).join(", ");
  const cause = `${error.message} ${textOf(fieldsOf(error.data).details)}`.trim();
  const message = words(`${cause}. Its models include: ${some}`, `${cause}。它的模型包括：${some}`);
  return new acp.RequestError(error.code, message[call.language]);
}

/**
 * Returns the session's model, or "" if the agent does not say. A model that is not on offer is still requested, unless
 * it is a Claude model and the agent is not Claude Code: templates and personas often name `sonnet`.
 */
async function selectModel(
  send: SessionRequestFunction,
  models: SessionSelector,
  call: AgentCallParameters,
  isClaudeCode: boolean,
): Promise<string> {
  const { model } = call;
  if (model === undefined) return undecorated(models.current);
  const offered = offeredId(models, model);
  if (!offered && isClaudeModel(model) && !isClaudeCode) {
    const notice = words(
      `This agent has no model "${model}", and uses its own.`,
      `该智能体没有模型「${model}」，改用它自己的模型。`,
    );
    logLine(call, notice[call.language]);
    return undecorated(models.current);
  }
  const id = offered ?? model;
  if (id !== models.current)
    await send(...models.request(id)).catch((error) => Promise.reject(withChoices(error, call, models)));
  return undecorated(id);
}

interface AcpSession {
  sessionId: string;
  /** The call, without an earlier conversation that could not be loaded. */
  call: AgentCallParameters;
  /** False if the agent would report a cost without knowing the model's price. */
  isPriceKnown: boolean;
  /** Whether the agent is an adapter for Claude Code. */
  isClaudeCode: boolean;
}

export async function openSession(agent: acp.ClientContext, requested: AgentCallParameters): Promise<AcpSession> {
  const { agentCapabilities: capabilities, agentInfo } = await agent.request(initialize, {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  const isClaudeCode = /claude/i.test(agentInfo?.name ?? "");
  const configure = async (call: AgentCallParameters, sessionId: string, sessionInfo: unknown): Promise<AcpSession> => {
    noteConversation(call, sessionId);
    const send: SessionRequestFunction = (method, params) => agent.request(method, { sessionId, ...params });
    await selectMode(send, modeSelector(fieldsOf(sessionInfo)), call);
    const model = await selectModel(send, modelSelector(fieldsOf(sessionInfo)), call, isClaudeCode);
    if (model && model !== "default") call.note({ model });
    // Claude Code makes up a price for another vendor's model. It calls the model that it starts with `default`.
    const isPriceKnown = !isClaudeCode || model === "default" || mentionsClaude(model);
    return { sessionId, call, isPriceKnown, isClaudeCode };
  };
  const additionalDirectories = requested.dirs.map((folder) => resolve(requested.cwd, folder));
  const sessionParams = {
    cwd: requested.cwd,
    mcpServers: [],
    ...(capabilities?.sessionCapabilities?.additionalDirectories && { additionalDirectories }),
  };
  let call = requested;
  for (let earlier = earlierOf(call); earlier; call = withoutResume(call), earlier = earlierOf(call)) {
    // Forking is not part of the stable protocol, and loading changes the session for everyone else who needs it.
    if (!capabilities?.loadSession || !(call.resume || call.continues?.isSoleUse)) continue;
    const sessionId = earlier.conversation;
    const loaded = await agent.request(session.load, { ...sessionParams, sessionId }).catch(() => undefined);
    if (loaded !== undefined) return configure(call, sessionId, loaded);
  }
  const created = await agent.request<acp.NewSessionResponse>(session.new, sessionParams);
  return configure(call, created.sessionId, created);
}
