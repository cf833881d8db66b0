import { type Words, words } from "../messages/words.ts";

/** The program that a built-in provider starts. */
export interface AgentProgram {
  name: string;
  npmPackage: string;
  /** The oldest version that wfe is tested with. */
  oldest: string;
}

/** The cure for a step whose agent program is not on this machine. */
export const howToGet = ({ npmPackage }: AgentProgram): Words =>
  words(
    `Install it (npm install -g ${npmPackage}) and log in, or choose another with --provider.`,
    `请先安装（npm install -g ${npmPackage}）并登录，或用 --provider 改用其他提供方。`,
  );
