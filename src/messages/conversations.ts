// Why a step that `continues` another starts a new conversation.
import { type Localized, words } from "./localization.ts";

const CAUSES = {
  none: words(
    "that step has left none: it did not complete, or its agent keeps none that wfe can reach",
    "该步骤没有留下对话：它未完成，或其智能体没有 wfe 可用的对话",
  ),
  tree: words("the two steps work in different trees (isolate)", "两个步骤在不同的工作树中进行（isolate）"),
  provider: words("that step ran on another provider", "该步骤由另一个提供方执行"),
  worker: words(
    "it is on another worker, or in a clone that is in use",
    "该对话在另一个 worker 上，或其所在的克隆正被占用",
  ),
  subagent: words("a subagent cannot take over another's conversation", "子智能体无法接手别的智能体的对话"),
};

export const newConversationWords = (step: string, cause: keyof typeof CAUSES): Localized =>
  words(
    `Starting a new conversation, and not that of "${step}", because ${CAUSES[cause].en}.`,
    `不延续「${step}」的对话，改为重新开始，因为${CAUSES[cause].zh}。`,
  );
