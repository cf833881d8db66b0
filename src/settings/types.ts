import type { Language, ProviderChoice } from "../core/workflow.ts";

export const BUILT_IN_PROVIDERS = ["claude", "codex", "gemini", "qwen", "opencode"] as const;

export type BuiltInProviderName = (typeof BUILT_IN_PROVIDERS)[number];

/** A provider that the user defines under `providers`. A `$NAME` in a value of `env` is not yet expanded. */
export type UserProviderConfig = ({ use: BuiltInProviderName } | { command: string[] } | { acp: string[] }) & {
  model?: string;
  env?: Record<string, string>;
};

/** The user's `config.yaml`, with defaults for the keys that it leaves out. */
export interface Settings {
  provider: string;
  /** The model of steps that run on the default provider and name no model. */
  model?: string;
  /** For steps that have no `fallback` of their own. */
  fallback?: ProviderChoice[];
  jobs: number;
  /** How many queued runs work at once. */
  maxRuns: number;
  language: Language | undefined;
  /** Patterns in gitignore syntax, for files that other programs keep rewriting. */
  ignore?: string[];
  notify: string[] | undefined;
  providers: Map<string, UserProviderConfig>;
}
