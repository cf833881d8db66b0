// Which provider and model carry out an agent step. The run's flags win over the template, and the template over the settings.
import type { AgentStep, ProviderChoice } from "./workflow.ts";

/** Whether this is one of Claude Code's aliases, such as `opus[1m]`, or the id of a model on Anthropic's API. */
export const isClaudeModel = (model: string): boolean =>
  /^(?:sonnet|opus|opusplan|haiku|fable|claude-.*)(?:\[1m\])?$/i.test(model);

/** Also true of the ids that clouds and gateways give Claude's models, such as `us.anthropic.claude-…`. */
export const mentionsClaude = (model: string): boolean => isClaudeModel(model) || /claude/i.test(model);

/** The flags that bear on the choice. */
export interface ProviderFlags {
  provider?: string;
  model?: string;
  fallback?: ProviderChoice[];
}

export interface ProviderDefaults {
  provider: string;
  fallback?: ProviderChoice[];
}

/** The part of the user's settings that bears on the choice. */
export interface ProviderChoiceSettings extends ProviderDefaults {
  model?: string;
  providers: ReadonlyMap<string, { model?: string; env?: Record<string, string> }>;
}

/** The only models that Claude Code's Agent tool accepts. */
export const SUBAGENT_MODELS = ["sonnet", "opus", "haiku", "fable"];

/** Claude's nearest level of `effort`: it has none below `low`. */
export const claudeEffort = (effort: string | undefined): string | undefined =>
  effort === "none" || effort === "minimal" ? "low" : effort;

/** Inside a conversation the default provider is that conversation's Claude Code, whatever the settings say. */
const IN_CONVERSATION: ProviderChoiceSettings = { provider: "claude", providers: new Map() };

export const chooseProvider = (options: ProviderFlags, step: AgentStep, settings: ProviderDefaults): string =>
  options.provider ?? step.provider ?? settings.provider;

export const providersNamedIn = ({ provider, fallback = [] }: ProviderFlags = {}): string[] =>
  [provider ?? [], fallback.map((choice) => choice.provider)].flat();

export const isSameChoice = (a: ProviderChoice, b: ProviderChoice): boolean =>
  a.provider === b.provider && a.model === b.model;

/** The step's own provider, and then its fallbacks. */
export function providersOf(options: ProviderFlags, step: AgentStep, settings: ProviderDefaults): ProviderChoice[] {
  const fallback = options.fallback ?? step.fallback ?? settings.fallback ?? [];
  const all = [{ provider: chooseProvider(options, step, settings) }, ...fallback];
  return all.filter((choice, at) => all.findIndex((other) => isSameChoice(choice, other)) === at);
}

/**
 * The model for a step on `provider`: the flag's, else the step's, else that provider's in the settings, else the
 * settings' own. The step's model is passed over if it was meant for another provider. Undefined leaves it to the program.
 */
export function chooseModel(
  options: ProviderFlags,
  step: Pick<AgentStep, "provider" | "model">,
  settings: ProviderChoiceSettings,
  provider: string,
  isForeignModel?: (model: string) => boolean,
): string | undefined {
  const setting = settings.providers.get(provider);
  // Claude Code reads this variable by itself, so it is not passed as a flag.
  const own = setting?.model ?? setting?.env?.ANTHROPIC_MODEL;
  const { model = "" } = step;
  // A step's `sonnet` may come from the template's defaults or a persona, and must not replace a provider's other model.
  const displacesOwn = own !== undefined && isClaudeModel(model) && !isClaudeModel(own);
  const isForAnother = step.provider === undefined ? isForeignModel?.(model) : step.provider !== provider;
  const general = own === undefined && provider === settings.provider ? settings.model : undefined;
  return options.model ?? (displacesOwn || isForAnother ? undefined : step.model) ?? setting?.model ?? general;
}

/** The flag's and the step's model are for the step's own provider, so a fallback has only its own and the settings'. */
export const chooseFallbackModel = (
  { provider, model }: ProviderChoice,
  settings: ProviderChoiceSettings,
): string | undefined => model ?? chooseModel({}, {}, settings, provider);

/** What steps get in a Claude Code conversation, given the user's settings. */
export const defaultsInConversation = ({ fallback }: ProviderDefaults): ProviderDefaults => ({
  provider: IN_CONVERSATION.provider,
  fallback,
});

/** The flag or template key, as the user wrote it, that asks for a provider or model which a subagent cannot have. */
export function choiceBeyondSubagent(options: ProviderFlags, step: AgentStep): string | undefined {
  const spell = (key: "provider" | "model", value: string): string =>
    options[key] === undefined ? `${key}: ${value}` : `--${key} ${value}`;
  const provider = chooseProvider(options, step, IN_CONVERSATION);
  if (provider !== "claude") return spell("provider", provider);
  const model = chooseModel(options, step, IN_CONVERSATION, provider);
  return model === undefined || SUBAGENT_MODELS.includes(model) ? undefined : spell("model", model);
}
