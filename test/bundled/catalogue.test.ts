// What ships, and that its two languages agree.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { LANGUAGES } from "./desk.ts";

/** Description, inputs (* required), and each step as `id:persona<dependencies↩goto`. */
const CATALOGUE = {
  "audit-chain": ["CLAUDE.md 审计→修复→复审", "file", "audit:shin fix:tetsu<audit recheck:shin<fix↩fix"],
  "daily-close-chain": [
    "日记→changelog→提交",
    "date",
    "diary:fumio changelog:fumio<diary commit:tetsu<changelog↩changelog",
  ],
  "define-chain": [
    "角色定义→文档→提交",
    "agent* type* purpose*",
    "define:norna docs:fumio<define commit:tetsu<docs↩docs",
  ],
  "explore-chain": ["并行探索→文档记录", "topic*", "code:kaze context:mirin record:fumio<code,context"],
  "feature-chain": [
    "规划→审批→逐项实现→测试→审查→文档→提交",
    "task* test protect",
    "plan:kaze approve:approval<plan↩plan build:tetsu<approve test:tetsu<build review:shin<build,test↩build docs:fumio<review commit:tetsu<docs↩build",
  ],
  "feedback-chain": [
    "反馈→吞食→文档→提交",
    "feedback*",
    "record:fumio digest:raiga<record docs:fumio<digest commit:tetsu<docs↩docs",
  ],
  "fix-chain": [
    "修复→审计→文档→提交",
    "task* test protect",
    "fix:tetsu audit:shin<fix↩fix docs:fumio<audit commit:tetsu<docs↩fix",
  ],
  "issue-chain": [
    "读取 GitHub issue→fix-chain→审批→推送→拉取请求",
    "issue* test protect my_commits title body",
    "issue:command base:command<issue fix:fix-chain<base describe:tetsu<fix proposal:command<describe approve:approval<proposal↩fix push:command<approve pull_request:command<push",
  ],
  "memory-chain": ["记忆提取→关联→索引", "source*", "extract:yume link:yume<extract index:fumio<link"],
  "project-init-chain": ["创建项目→MOC→提交", "name* purpose", "create:tetsu moc:fumio<create commit:tetsu<moc↩moc"],
  "research-chain": [
    "三路调研→归档",
    "topic*",
    "sources:yomi practice:kaze alternatives:mirin archive:fumio<sources,practice,alternatives",
  ],
  "resolve-conflicts": [
    "解决冲突→检查标记→审计；由 wfe merge --resolve 启动",
    "files* ours theirs conflicts writes merging task test protect",
    "resolve:tetsu markers:command<resolve↩resolve audit:shin<markers↩resolve",
  ],
  "review-chain": [
    "并行审查→修复→复审→提交",
    "scope test protect fix",
    "scope:command correctness:shin<scope security:haku<scope design:kaze<scope fix:tetsu<correctness,security,design recheck:shin<fix↩fix commit:tetsu<recheck↩fix findings:command<correctness,security,design",
  ],
  "thesis-chain": [
    "编辑→编译→审计→导出→提交",
    "task* main",
    "edit:tetsu compile:sora<edit↩edit audit:shin<compile↩edit export:sora<audit commit:tetsu<export↩edit",
  ],
};
const NAMES = Object.keys(CATALOGUE);

const load = (language, name) => parse(readFileSync(join(ROOT, "templates", language, `${name}.yaml`), "utf8"));
const filesIn = (...folder) => readdirSync(join(ROOT, ...folder), { recursive: true }).sort();

/** A template without its prose: of a prompt, the variables; of a script, all but what it prints. */
function skeleton({ description: _, inputs, steps, ...rest }) {
  const code = (script) =>
    script.replace(/^ *(#|printf '|echo ').*\n/gm, "").replace(/(printf '[^']*'|(echo |--unless=)"[^"]*")/g, "");
  return {
    ...rest,
    inputs: inputs.map(({ description: _, ...input }) => input),
    steps: steps.map(({ prompt_template, approval, with: given, run = "", verify, ...step }) => ({
      ...step,
      run: typeof run === "string" ? code(run) : run.map((word) => word.replace(/## [^\\]+/g, "")),
      with: { ...given, task: undefined },
      variables: new Set((prompt_template ?? approval ?? given?.task)?.match(/(?<=\{\{ )[\w.]+/g)),
      verify: typeof verify === "string" ? code(verify) : verify?.map((word) => word.replace(/(?<=--unless=).*/, "")),
    })),
  };
}

test.each(NAMES)("%s has the steps and inputs that users rely on, in both languages", (name) => {
  const template = load("zh", name);
  const inputs = template.inputs.map((input) => input.name + (input.required ? "*" : ""));
  const steps = template.steps.map(
    ({ id, approval, workflow, agent = workflow ?? (approval ? "approval" : "command"), depends_on, on_failure }) =>
      `${id}:${agent}${depends_on ? `<${depends_on}` : ""}${on_failure?.goto ? `↩${on_failure.goto}` : ""}`,
  );
  expect([template.description, inputs.join(" "), steps.join(" ")]).toEqual(CATALOGUE[name]);
  expect(skeleton(load("en", name))).toEqual(skeleton(template));
});

test.each(LANGUAGES)("%s has just these templates, and just the personas that they use", (language) => {
  const templates = filesIn("templates", language).filter((file) => !file.endsWith(".test.yaml"));
  expect(templates).toEqual(NAMES.map((name) => `${name}.yaml`));
  const used = NAMES.flatMap((name) =>
    load(language, name).steps.flatMap(({ type, agent }) => (agent ? `${type}/${agent}/WhoAmI.md` : [])),
  );
  expect(filesIn("personas", language).filter((file) => file.endsWith(".md"))).toEqual([...new Set(used)].sort());
});

test.each(LANGUAGES)("in %s, a prompt tells of the words that excuse its step from writing a note", (language) => {
  const untold = NAMES.flatMap((name) => load(language, name).steps).flatMap(({ id, prompt_template, verify }) => {
    const [, excuse] = /--unless="?([^,"]+)/.exec(verify) ?? [];
    return excuse && !new RegExp(`["「]${excuse}["」]`).test(prompt_template) ? id : [];
  });
  expect(untold).toEqual([]);
});

test("the engine makes every commit, of whole files in the vault, and no auditor may write", () => {
  const steps = NAMES.flatMap((name) => load("zh", name).steps);
  const commits = NAMES.map((name) => load("zh", name)).flatMap(({ cwd, steps }) =>
    steps
      .filter(({ id }) => id === "commit")
      .map(({ writes, verify }) => `${cwd ? "vault" : "project"}: ${JSON.stringify(writes)}, ${verify.join(" ")}`),
  );
  expect(commits.sort()).toEqual([
    "project: [], wfe commit",
    ...Array(2).fill("project: [], wfe commit --recheck fix"),
    "project: [], wfe commit --recheck test",
    ...Array(4).fill("vault: [], wfe commit --whole"),
  ]);
  expect(new Set(steps.filter(({ agent }) => agent === "shin").map(({ access }) => access))).toEqual(new Set(["read"]));
});

test.each(LANGUAGES)("in %s, the templates and the examples validate without a warning", async (language) => {
  const examples = ["migrate", "best-of-three", "triage", "release"].map((name) =>
    join(ROOT, "examples", `${name}.yaml`),
  );
  const { status, stdout, stderr } = await sandbox({ WFE_LANG: language }).wfe([
    "validate",
    "--strict",
    ...NAMES,
    ...examples,
  ]);
  expect(status, stdout + stderr).toBe(0);
});
