import { type Localized, words } from "../messages/words.ts";

/** The program that a built-in provider starts. */
export interface AgentProgram {
  name: string;
  npmPackage: string;
  /** The oldest version that wfe is tested with. */
  oldest: string;
}

/** npm 12 skips a package's install script unless it is allowed by name, and `claude` cannot start without its own. */
export const installCommand = ({ npmPackage }: AgentProgram): string =>
  `npm install -g ${npmPackage} --allow-scripts=${npmPackage}`;

/** The remedy to show when a step's agent program is not installed. */
export const howToGet = (program: AgentProgram): Localized =>
  words(
    `Install it (${installCommand(program)}) and log in, or choose another with --provider.`,
    `请先安装（${installCommand(program)}）并登录，或用 --provider 改用其他提供方。`,
  );
