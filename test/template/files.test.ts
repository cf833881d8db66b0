import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { decodeText } from "../../src/files/decode.ts";
import { sandbox } from "../support/sandbox.ts";

const gbk = (text) => iconv.encode(text, "gbk");
const crlf = (text) => text.replaceAll("\n", "\r\n");
const SAVED_AS = {
  "UTF-8 with a BOM and CRLF": (text) => Buffer.from(`\ufeff${crlf(text)}`),
  "UTF-8 with CR": (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "UTF-16LE with a BOM": (text) => Buffer.from(`\ufeff${crlf(text)}`, "utf16le"),
  "UTF-16BE with a BOM": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  "UTF-16LE": (text) => Buffer.from(text, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(text, "utf16le").swap16(),
  GBK: (text) => gbk(crlf(text)),
};

async function briefOf(box, template) {
  const { run_path } = await box.json(["create", template]);
  const [step] = await box.json(["next", run_path]);
  return { ...step, brief: box.read(step.brief_path) };
}

test.each(Object.keys(SAVED_AS))(
  "a template, a persona and the settings in %s read as the clean ones",
  async (form) => {
    const box = sandbox();
    const save = (path, text) => box.write(join(box.home, path), SAVED_AS[form](text));
    save("workflows/config.yaml", "# 设置\nlanguage: en\nproviders:\n  我的: { command: [cat] }\nprovider: 我的\n");
    save("agents/蚁工/小 李/WhoAmI.md", "---\nname: 小李\n---\n一个人做一件事。\n第二行\n");
    save(
      "workflows/templates/修复 链.yaml",
      "steps:\n  - id: 修复\n    agent: 小 李\n    type: 蚁工\n    prompt_template: |\n      一、修复\n      二、测试\n",
    );
    const { id, prompt, brief } = await briefOf(box, "修复 链");
    expect([id, prompt]).toEqual(["修复", "一、修复\n二、测试\n"]);
    expect(brief).toMatch(/\nYou are 小 李\.\s+一个人做一件事。\n第二行\n/);
  },
);

test.each([
  ["Latin-1", Buffer.from("a\nLes cafés sont fermés", "latin1"), /cannot be told for sure: line 2/],
  ["Latin-1 that is valid GBK", Buffer.from("Die Größe", "latin1"), /cannot be told/],
  ["Shift JIS", Buffer.from("82b182f182c982bf82cd", "hex"), /cannot be told/],
  [
    "UTF-8 with a line of GBK",
    Buffer.concat([Buffer.from("修复登录的问题并提交\n"), gbk("审计")]),
    /UTF-8, but line 2/,
  ],
  ["Big5", iconv.encode("修復登入的問題", "big5"), /cannot be told/],
  ["EUC-JP", iconv.encode("ログインの問題を修正する", "euc-jp"), /cannot be told/],
  ["Windows-1251", iconv.encode("тест кода", "windows-1251"), /cannot be told/],
  ["a picture", Buffer.from("89504e470d0a1a0a0000000d49484452000000100000001008060000", "hex"), /not text/],
  ["UTF-32", Buffer.from("fffe00006100000062000000", "hex"), /not text/],
  ["UTF-16 that is cut short", Buffer.from("\ufeffab", "utf16le").subarray(0, 5), /not text/],
  ["UTF-8 with a NUL", Buffer.from("name: a\0\nsteps: []\n\n"), /not text/],
])("%s is refused with the cause, not guessed at", (_, bytes, cause) => {
  expect(() => decodeText(bytes, "t.yaml")).toThrow(cause);
});

test.each([
  ["gbk", "修复："],
  ["gbk", "已证实"],
  ["gbk", "run: echo 审\n"],
  ["gbk", "task: 克隆API\n"],
  ["gbk", "type: 斥候\n"],
  ["gbk", "steps:\n  - id: a\n    prompt_template: 检查\n"],
  ["gbk", `${"x: y\n".repeat(60_000)}修复登录`],
  ["utf-16le", "ok"],
  ["utf-16le", "一个人做一件事。"],
  ["utf-16le", "steps: [{ id: a, run: x }]\n"],
  ["utf-16be", "steps: [{ id: a, run: x }]\n"],
])("text with little to tell its encoding by is read as %s (%#)", (encoding, text) => {
  expect(decodeText(iconv.encode(text, encoding), "t")).toBe(text);
});

test("line ends are kept where that is asked for", () => {
  expect(decodeText(Buffer.from("\ufeffa\r\nb"), "t", { keepLineEnds: true })).toBe("a\r\nb");
});

test.each([
  [
    "front matter that is not YAML",
    "---\ndescription: use when: a: b\n\t[\n---\n\nBody {{ task }}\n",
    "Body {{ task }}",
  ],
  ["a rule for its first line", "---\nBody one.\n---\nBody two.\n", "---\nBody one.\n---\nBody two."],
  ["front matter that never ends", "---\nname: x\nBody\n", "---\nname: x\nBody"],
])("a persona with %s keeps its body", async (_, text, body) => {
  const box = sandbox();
  box.write(".claude/agents/mine.md", text);
  box.template("t", "steps: [{ id: a, agent: mine, prompt_template: Go }]");
  expect((await briefOf(box, "t")).brief).toContain(`You are mine.\n\n${body}\n`);
});

test("the user's persona comes before the bundled one, and that before the project's", async () => {
  const box = sandbox();
  box.template("t", "steps: [{ id: a, agent: shin, type: Auditor, prompt_template: Go }]");
  box.write(".claude/agents/shin.md", "From the project");
  expect((await briefOf(box, "t")).brief).not.toContain("From the project");
  box.write(join(box.home, "agents/Auditor/shin/WhoAmI.md"), "My own");
  expect((await briefOf(box, "t")).brief).toContain("My own");
});

test.each(["agent: ../../secret", "agent: private, type: .."])(
  "{ %s } reaches no file outside the personas",
  async (keys) => {
    const box = sandbox();
    box.write("secret.md", "Not for agents");
    box.write(join(box.home, "private/WhoAmI.md"), "Not for agents");
    box.template("t", `steps: [{ id: a, ${keys}, prompt_template: Go }]`);
    expect((await briefOf(box, "t")).brief).not.toContain("Not for agents");
  },
);

test.each([
  ["jobs: 0", '1:7  "jobs" must be a whole number of at least 1'],
  ["jobs: 2\nprovder: codex", '2:1  there is no key "provder"'],
  ["language：zh", "1:9  the colon after this key is a full-width one"],
  ["notify: my-script --now", '1:9  "notify" must be a list'],
  ["providers: { mine: { command: [] } }", '1:31  "command" names no program'],
  ["providers: { mine: { command: [a], acp: [b] } }", '1:14  provider "mine" needs exactly one of'],
  ["language: zh\njobs: many", "2:7  「jobs」必须是"],
])("the settings %j are refused with their place", async (text, message) => {
  const box = sandbox();
  box.write(join(box.home, "workflows/config.yaml"), text);
  const { status, stderr } = await box.wfe(["create", "fix-chain", "task=x"]);
  expect(stderr).toContain(`config.yaml:${message}`);
  expect(status).toBe(1);
  expect((await box.wfe(["--help"])).status).toBe(0);
});

test.each(["run fix-chain task=x", "validate fix-chain", "doctor"])(
  "wfe %s refuses a misspelt provider in the settings, and guesses the right one",
  async (line) => {
    const box = sandbox();
    box.write(join(box.home, "workflows/config.yaml"), "provider: cluade");
    const { status, stdout, stderr } = await box.wfe(line.split(" "));
    expect(stdout + stderr).toMatch(/no provider "cluade". Did you mean "claude"\?.*config\.yaml/s);
    expect(status).toBe(1);
  },
);

test.each(["language: zh # 中文", 'language: "zh-CN"', '{"language":"zh"}'])(
  "the setting %s is heard",
  async (text) => {
    const box = sandbox();
    box.write(join(box.home, "workflows/config.yaml"), text);
    expect((await box.wfe(["list"])).stdout).toContain("修复→审计");
    expect((await box.wfe(["list"], { env: { WFE_LANG: "en" } })).stdout).toContain("Fix → audit");
  },
);
