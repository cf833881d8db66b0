import type { ProviderChoice } from "../core/workflow.ts";
import { oneLine } from "./escape-and-quote.ts";

export const choiceText = ({ provider, model }: ProviderChoice): string =>
  oneLine(model === undefined ? provider : `${provider} ${model}`);
