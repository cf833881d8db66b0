// A session's mode and model. An agent offers each among its `configOptions`, or in an older list with its own method.
import * as acp from "@agentclientprotocol/sdk";
import { isClaudeModel } from "../../core/model-names.ts";
import { words } from "../../messages/words.ts";
import { logLine } from "../ends.ts";
import { fieldsOf, type JsonObject, listOf, textOf } from "../events.ts";
import type { AgentCall } from "../provider.ts";

interface SelectorOption {
  id: string;
  name: string;
}

interface Selector {
  current: string;
  choices: SelectorOption[];
  /** The request that selects `id`, without the session's id. */
  request(id: string): [method: string, params: object];
}

const { setMode, setConfigOption } = acp.methods.agent.session;

const choicesIn = (list: unknown[], key: string): SelectorOption[] =>
  list.map(fieldsOf).map((entry) => ({ id: textOf(entry[key]), name: textOf(entry.name) }));

const optionIn = (offers: JsonObject, category: string): JsonObject | undefined =>
  listOf(offers.configOptions)
    .map(fieldsOf)
    .find((option) => option.category === category);

function optionSelector(option: JsonObject): Selector {
  const ungrouped = listOf(option.options).flatMap((entry) => fieldsOf(entry).options ?? entry);
  return {
    current: textOf(option.currentValue),
    choices: choicesIn(ungrouped, "value"),
    request: (value) => [setConfigOption, { configId: option.id, value }],
  };
}

function modeSelector(offers: JsonObject): Selector {
  if (!offers.modes) return optionSelector(optionIn(offers, "mode") ?? {});
  const { currentModeId, availableModes } = fieldsOf(offers.modes);
  return {
    current: textOf(currentModeId),
    choices: choicesIn(listOf(availableModes), "id"),
    request: (modeId) => [setMode, { modeId }],
  };
}

function modelSelector(offers: JsonObject): Selector {
  const option = optionIn(offers, "model");
  if (option || !offers.models) return optionSelector(option ?? { id: "model" });
  const { currentModelId, availableModels } = fieldsOf(offers.models);
  return {
    current: textOf(currentModelId),
    choices: choicesIn(listOf(availableModels), "modelId"),
    request: (modelId) => ["session/set_model", { modelId }],
  };
}

/** Qwen writes the model `m` as `m(openai)` or `$runtime|openai|m(openai)`. */
const undecorated = (id: string): string => id.replace(/^\$runtime\|[^|]*\||\([\w-]+\)$/g, "");

/** The id for a model as a user writes it: also by its name, or without the `vendor/` of opencode's ids. */
function offeredId({ current, choices }: Selector, model: string): string | undefined {
  if (choices.some(({ id }) => id === model)) return model;
  const matches = choices
    .filter(({ id, name }) => name === model || undecorated(id) === model || id.endsWith(`/${model}`))
    .map(({ id }) => id);
  if (matches.includes(current)) return current;
  return matches.length === 1 ? matches[0] : undefined;
}

/** Sends a request about one session. */
export type Send = (method: string, params: object) => Promise<unknown>;

/** An agent may start in a mode in which it never asks, and then no refusal of ours would hold. */
export async function selectMode(send: Send, offers: JsonObject, { access }: AgentCall): Promise<void> {
  const modes = modeSelector(offers);
  // `plan` comes last: it may also forbid the commands that a step allows.
  const wanted = access === "read" ? ["read-only", "default", "plan"] : ["default"];
  const mode = wanted.find((id) => modes.choices.some((choice) => choice.id === id));
  if (mode) await send(...modes.request(mode));
}

/** The agent's refusal of a model, with some that it would take. */
function withChoices(error: unknown, call: AgentCall, { choices }: Selector): unknown {
  if (!(error instanceof acp.RequestError) || choices.length === 0) return error;
  const ids = choices.map(({ id }) => undecorated(id));
  const similar = ids.filter((id) => id.includes(call.model ?? ""));
  const some = (similar.length > 0 ? similar : ids).slice(0, 10).join(", ");
  const cause = `${error.message} ${textOf(fieldsOf(error.data).details)}`.trim();
  const message = words(`${cause}. Its models include: ${some}`, `${cause}。它的模型包括：${some}`);
  return new acp.RequestError(error.code, message[call.language]);
}

/**
 * Gives the model that the session then has, or "" where the agent does not tell. A model that is not on offer is tried
 * as it is written, unless it is Claude's and the agent is not: templates and personas often name `sonnet`.
 */
export async function selectModel(
  send: Send,
  offers: JsonObject,
  call: AgentCall,
  isClaudeCode: boolean,
): Promise<string> {
  const models = modelSelector(offers);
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
