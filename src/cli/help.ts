import { commands } from "virtual:commands";
import { packageVersion } from "../files/paths.ts";
import { type Localized, words } from "../messages/localization.ts";
import { didYouMean, nearest } from "../messages/suggest.ts";
import { EXIT, WfeError } from "../messages/wfe-error.ts";
import { wrap } from "../terminal/width.ts";
import type { CliCommand } from "./command-types.ts";
import type { CliOutput } from "./output.ts";

const HEADINGS: [CliCommand["group"], Localized][] = [
  ["run", words("Run workflows", "运行工作流")],
  ["inspect", words("Look at runs", "查看运行")],
  ["author", words("Write templates", "编写模板")],
  ["setup", words("Set up", "安装与设置")],
  ["serve", words("Servers", "服务")],
  ["agent", words("For agents and scripts (always JSON)", "供智能体与脚本使用（始终输出 JSON）")],
];

const WIDTH = 80;
const MAX_NAME_WIDTH = 22;

/** Lays out two columns: names and their texts. A name that is too long for its column gets a line of its own. */
function columns(rows: [string, string][], names = rows.map(([name]) => name)): string {
  const width = Math.max(0, ...names.map((name) => name.length).filter((length) => length <= MAX_NAME_WIDTH));
  const below = `\n${" ".repeat(width + 4)}`;
  const lines = rows.map(([name, text]) => {
    const start = name.length > width ? name + below : name.padEnd(width + 2);
    return `  ${start}${wrap(text, WIDTH - width - 4).join(below)}`;
  });
  return lines.join("\n");
}

async function overview(out: CliOutput): Promise<string> {
  const all = await Promise.all([...commands].map(async ([name, load]) => ({ name, ...(await load()).command })));
  const names = all.map(({ name }) => name);
  const sections: string[] = [];
  for (const [group, heading] of HEADINGS) {
    const rows = all
      .filter((each) => each.group === group)
      .map((each): [string, string] => [each.name, out.text(each.summary)]);
    if (rows.length > 0) sections.push(`${out.text(heading)}\n${columns(rows, names)}`);
  }
  const start = words(
    'wfe runs YAML procedures with coding agents.\n\n  wfe run fix-chain task="the login test fails"',
    'wfe 用编程智能体执行 YAML 写成的流程。\n\n  wfe run fix-chain task="登录测试不通过"',
  );
  const more = words("Flags and an example: wfe <command> --help", "选项与示例：wfe <命令> --help");
  return [out.text(start), ...sections, out.text(more)].join("\n\n");
}

export async function showHelp(name: string, command: CliCommand, out: CliOutput): Promise<number> {
  await out.useConfiguredLanguage();
  const flags = Object.entries(command.flags ?? {}).map(([flag, { short, value, help }]): [string, string] => [
    `${short ? `-${short}, ` : ""}--${flag}${value ? ` ${value}` : ""}`,
    out.text(help),
  ]);
  // An example is never wrapped, because users copy it.
  const indent = command.example.split("\n").some((line) => line.length + 2 > WIDTH) ? "" : "  ";
  const parts = [
    `wfe ${name} ${command.usage}`.trimEnd(),
    wrap(out.text(command.summary), WIDTH).join("\n"),
    columns(flags),
    `${out.text(words("Example", "示例"))}\n${command.example.replace(/^/gm, indent)}`,
  ];
  out.print(parts.filter(Boolean).join("\n\n"));
  return EXIT.done;
}

export function wrongUsage(name: string, { usage, example }: CliCommand): WfeError {
  return new WfeError(
    "usage",
    words(`Usage: wfe ${name} ${usage}`, `用法：wfe ${name} ${usage}`),
    words(`Example: ${example}`, `示例：${example}`),
  );
}

/** Handles a first argument that is no command: a request for help or the version, or a typo. */
export async function withoutCommand(word: string, [topic = ""]: string[], out: CliOutput): Promise<number> {
  await out.useConfiguredLanguage();
  if (["--version", "-v", "version"].includes(word)) out.print(packageVersion());
  else if (["--help", "-h", "help"].includes(word)) {
    const load = commands.get(topic);
    if (load) return showHelp(topic, (await load()).command, out);
    out.print(await overview(out));
  } else if (word === "") out.tell(await overview(out));
  else throw unknownCommand(word);
  return word === "" ? EXIT.usage : EXIT.done;
}

function unknownCommand(word: string): WfeError {
  const guess = nearest(word, commands.keys());
  return new WfeError(
    "usage",
    words(`wfe has no command "${word}".`, `wfe 没有「${word}」命令。`),
    guess ? didYouMean(guess) : words("wfe --help lists the commands.", "wfe --help 可列出全部命令。"),
  );
}
