// A subagent's tools start in the conversation's project, also where its step works in another, such as the vault.
// This catches an agent that forgets that, and is no sandbox.
import { resolve } from "node:path";
import { userHome } from "../../files/places.ts";
import { shellWord } from "../../messages/text.ts";
import { type Localized, words } from "../../messages/words.ts";
import { type Grant, isWithin } from "../../providers/access.ts";
import { projectOf } from "../project.ts";
import type { HookEvent } from "./event.ts";
import { commandsOf, commitFolders } from "./shell-line.ts";

/** Whether the line goes to a folder of its own choosing, or at least names an absolute path. */
function isAnchored(line: string): boolean {
  const isAbsolute = (word: string): boolean => /^(?:[>]*|--?[\w-]+=)(?:~|\$HOME)?\/(?!dev\/null)/.test(word);
  return commandsOf(line).some(
    ([program, ...args]) => (program === "cd" && /^[~$]/.test(args[0] ?? "")) || args.some(isAbsolute),
  );
}

/** Why that use of a tool would land in the conversation's project in place of the step's folder, if it would. */
export function wrongFolder({ cwd, tool_input }: HookEvent, grant: Grant): Localized | undefined {
  if (cwd === undefined) return undefined;
  const project = projectOf(cwd);
  if (project === projectOf(grant.cwd) || isWithin(cwd, grant.cwd, [grant.cwd])) return undefined;
  const own = [grant.cwd, ...grant.dirs, grant.runFolder];
  const isStray = (path: string): boolean =>
    project !== userHome() && isWithin(path, project, [project]) && !isWithin(path, grant.cwd, own);
  const { command, file_path, notebook_path } = tool_input ?? {};
  const file = file_path ?? notebook_path;
  if (file !== undefined && isStray(resolve(cwd, file))) {
    return words(
      `This step works in ${grant.cwd}, and that file is in another project, ${project}. Use an absolute path in the step's folder. If the task does mean that file, report "failed": the step needs that project in its "dirs".`,
      `本步骤的工作目录是 ${grant.cwd}，而该文件属于另一个项目 ${project}。请使用工作目录下的绝对路径。若任务确实要改该文件，请报告 "failed"：该步骤需要把那个项目写进 "dirs"。`,
    );
  }
  if (command === undefined) return undefined;
  if (isAnchored(command) && !commitFolders(commandsOf(command), cwd).some(isStray)) return undefined;
  return words(
    `This step works in ${grant.cwd}, and your shell is in another project, ${project}. Begin the command with: cd ${shellWord(grant.cwd)} &&`,
    `本步骤的工作目录是 ${grant.cwd}，而你的 shell 位于另一个项目 ${project}。请让命令这样开头：cd ${shellWord(grant.cwd)} &&`,
  );
}
