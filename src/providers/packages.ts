// Where the built-in providers' programs come from.
import { type Words, words } from "../messages/words.ts";

export const PACKAGES = { claude: "@anthropic-ai/claude-code", codex: "@openai/codex" } as const;

/** The cure for a step whose agent program is not on this machine. */
export const howToGet = (npmPackage: string): Words =>
  words(
    `Install it (npm install -g ${npmPackage}) and log in, or choose another with --provider.`,
    `请先安装（npm install -g ${npmPackage}）并登录，或用 --provider 改用其他提供方。`,
  );
