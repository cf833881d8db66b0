// A persona's `tools` and `model` apply where its step sets no `access` or `model`. They are written into the step when
// the template is loaded, so a run keeps them and every driver reads them there.
import { isClaudeModel } from "../core/agent-choice.ts";
import type { AgentStep, Step, Workflow } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import type { ProblemAndCure } from "../messages/source-problem.ts";
import { asWfeError, systemCode, WfeError } from "../messages/wfe-error.ts";
import { forExample } from "../yaml/fault-collector.ts";
import { compact } from "./build-step.ts";
import { findPersona, headerValue, ownPersonas, type Persona, type PersonaSearchOptions } from "./persona.ts";

type PersonaPermissions = Pick<AgentStep, "access" | "personaAllow">;

interface PersonaDefaults {
  permissions: PersonaPermissions;
  model?: string;
  problems: ProblemAndCure[];
}

const TOOL = /\*|[A-Za-z][\w*-]*(?:\([^)]*\))?/g;
const EDITS = /^(?:Edit|MultiEdit|Write|NotebookEdit)\b/;
/** The tools that neither `read` nor `edit` access includes, and that `allow` can add. */
const NEEDS_ALLOW = /^(?:Bash|WebSearch|WebFetch)\b|^mcp__/;
const OTHER_TOOLS = /^(?:Read|Grep|Glob|LS|NotebookRead|Task|Agent|TodoWrite|Skill)\b/;
/** The tools of a persona that lists none. Only those that decide its access level are named. */
const DEFAULT_TOOLS = ["Read", "Bash", "Edit", "Write"];

const isTool = (name: string): boolean => [EDITS, NEEDS_ALLOW, OTHER_TOOLS].some((kind) => kind.test(name));

function permissionsOf(all: string[], disallowed: string[]): PersonaPermissions {
  const tools = all.filter((tool) => !disallowed.some((name) => tool === name || tool.startsWith(`${name}(`)));
  const mayEdit = tools.some((tool) => EDITS.test(tool));
  if (mayEdit && tools.includes("Bash")) return {};
  const allow = tools.filter((tool) => NEEDS_ALLOW.test(tool)).map(asAllowEntry);
  return { access: mayEdit ? "edit" : "read", personaAllow: allow.length > 0 ? allow : undefined };
}

/** A step's `allow` writes any command as `*`, and all tools of an MCP server as the server's name. */
const asAllowEntry = (tool: string): string => (tool === "Bash" ? "*" : tool.replace(/__\*$/, ""));

function ignored(path: string, line: string, example: string): ProblemAndCure {
  const shown = oneLine(line, 80);
  return {
    what: words(`"${shown}" in ${path} is not understood, and is ignored`, `无法理解 ${path} 中的「${shown}」，已忽略`),
    cure: forExample(example),
  };
}

function defaultsIn({ path, header }: Persona): PersonaDefaults {
  const [tools, model] = [headerValue(header, "tools"), headerValue(header, "model")];
  const listed: string[] = tools.match(TOOL) ?? [];
  // Claude Code gives an agent with an empty list no tools.
  const isList = /^\[ ?\]$/.test(tools) || listed.some(isTool);
  const all = isList && !listed.includes("*") ? listed : DEFAULT_TOOLS;
  const permissions = permissionsOf(all, headerValue(header, "disallowedTools").match(TOOL) ?? []);
  const areToolsClear = isList || listed.includes("*") || /^(?:all(?: tools)?)?$/i.test(tools);
  const problems = areToolsClear ? [] : [ignored(path, `tools: ${tools}`, "tools: Read, Grep")];
  if (/^(?:inherit|default|null|~)?$/i.test(model)) return { permissions, problems };
  if (!/^\w[\w.:/@[\]-]*$/.test(model))
    return { permissions, problems: [...problems, ignored(path, `model: ${model}`, "model: opus")] };
  return { permissions, problems, model: isClaudeModel(model) ? model.toLowerCase() : model };
}

/** The defaults that the persona found for `agent` gives its steps, with any problems to warn the user of. */
export function defaultsOf(found: ReturnType<typeof findPersona>, agent: string, home: string): PersonaDefaults {
  const defaults: PersonaDefaults = "text" in found ? defaultsIn(found) : { permissions: {}, problems: [] };
  const own = ownPersonas(agent, home);
  if (own.length < 2 || ("text" in found && own.includes(found.path))) return defaults;
  defaults.problems.push({
    what: words(
      `you have several personas called "${agent}", so none of them is used (${own.join(", ")})`,
      `你有多个名为「${agent}」的角色，因此都未采用（${own.join("、")}）`,
    ),
    cure: words(
      'name the folder of one in "type", or rename the others',
      "请在「type」中写明其中一个的文件夹，或给其余的改名",
    ),
  });
  return defaults;
}

/** An unreadable persona file is only a warning here. It fails the step that needs it, and that step may never run. */
function defaultsFor(step: { agent: string; type?: string }, search: PersonaSearchOptions): PersonaDefaults {
  try {
    return defaultsOf(findPersona(step, search), step.agent, search.home);
  } catch (error) {
    if (!(error instanceof WfeError || systemCode(error))) throw error;
    const { en, zh } = asWfeError(error).what;
    const what = words(
      `the steps of "${step.agent}" will fail (${en.replace(/\.$/, "")})`,
      `「${step.agent}」的步骤将会失败（${zh.replace(/。$/, "")}）`,
    );
    const cure = words("mend the file, then resume with --reload", "请修复该文件，再用 --reload 恢复运行");
    return { permissions: {}, problems: [{ what, cure }] };
  }
}

/** Returns the workflow with the defaults written into its steps, and the warnings about its personas. */
export function withPersonaDefaults(workflow: Workflow, search: PersonaSearchOptions) {
  const known = new Map<string, PersonaDefaults>();
  const withDefaults = (step: Step): Step => {
    if (step.kind === "workflow")
      return { ...step, workflow: { ...step.workflow, steps: step.workflow.steps.map(withDefaults) } };
    if (step.kind !== "agent" || !step.agent) return step;
    const { agent, type } = step;
    const key = JSON.stringify([agent, type]);
    const defaults = known.get(key) ?? defaultsFor({ agent, type }, search);
    known.set(key, defaults);
    // Claude's models mean nothing to another provider that the step names.
    const isForeign = (step.provider ?? "claude") !== "claude" && isClaudeModel(defaults.model ?? "");
    const model = step.model ?? (isForeign ? undefined : defaults.model);
    return compact({ ...step, ...(step.access === undefined && defaults.permissions), model });
  };
  const steps = workflow.steps.map(withDefaults);
  const warnings = [...known.values()].flatMap(({ problems }) =>
    problems.map(({ what, cure }) => words(`Persona: ${what.en}; ${cure.en}`, `角色：${what.zh}；${cure.zh}`)),
  );
  return { workflow: { ...workflow, steps }, warnings };
}
