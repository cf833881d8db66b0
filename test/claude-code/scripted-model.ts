// The model behind the real `claude`: a main conversation that obeys the skill and wfe, and the steps' agents.
import { claudeTurn } from "../support/agent-clis.ts";

const blocksOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

const textOfBlock = (block) =>
  block.type === "tool_result" ? blocksOf(block).map(textOfBlock).join("\n") : (block.text ?? "");

/** All that the model was told in a request, with the results of its tools. */
export const heard = ({ messages }) =>
  messages
    .filter(({ role }) => role !== "assistant")
    .flatMap(blocksOf)
    .map(textOfBlock)
    .join("\n");

export const callsOf = ({ messages }, name) =>
  messages.flatMap(blocksOf).filter((block) => block.type === "tool_use" && (!name || block.name === name));

const resultOf = ({ messages }, call) =>
  textOfBlock(messages.flatMap(blocksOf).find((block) => block.tool_use_id === call.id) ?? {});

/** The engine's answers: as a command prints them, and as a hook's notes. */
const answersIn = (text) =>
  [...text.matchAll(/^(\{\n {2}"run_path".*?\n\})|wfe: (\{"run":[^\n]*\})/gms)].map(([, printed, note]) =>
    JSON.parse(printed ?? note),
  );

/** The report of a finished agent, from its notification or from the result of a blocking call. */
function reportOf(body, call) {
  const notified = heard(body).split(`<tool-use-id>${call.id}</tool-use-id>`)[1]?.split("</task-notification>")[0];
  const found = /\{"outcome":.*\}/.exec(notified ?? resultOf(body, call));
  return found && JSON.parse(found[0]);
}

export const THE_END = "The workflow is over";

/**
 * `opening(told)` gives the tool calls with which it answers the user, one a turn; `wfe` there is the program that the
 * skill names. From then on it knows only what it is told. `agent` is added to each call of the Agent tool.
 */
export function mainConversation(opening, agent = {}) {
  return (body) => {
    const [told, agents, commands] = [heard(body), callsOf(body, "Agent"), callsOf(body, "Bash")];
    const fallback = /write `("[^`]+")` in its place/.exec(told)?.[1];
    const wfe = fallback ? `$(command -v wfe || echo ${fallback})` : "wfe";
    const opener = opening(told, wfe)[callsOf(body).length];
    if (opener) return opener;
    const answers = answersIn(told);
    const dispatches = [
      ...new Map(answers.flatMap(({ dispatch }) => dispatch).map((entry) => [entry.prompt, entry])).values(),
    ];
    const isRefused = (call) => resultOf(body, call).includes("denied by");
    const isDelivered = (call) => resultOf(body, call).includes('"success":true');
    const launchOf = ({ prompt }) =>
      agents.find((call) => call.input.prompt === prompt && !isRefused(call)) ??
      callsOf(body, "SendMessage").find((call) => call.input.message === prompt && isDelivered(call));
    const tools = dispatches.flatMap((entry) => {
      const { description, subagent_type, model, prompt, ticket, agent_id } = entry;
      if (agent_id && !launchOf(entry)) {
        if (callsOf(body, "ToolSearch").length === 0)
          return { name: "ToolSearch", input: { query: "select:SendMessage" } };
        return { name: "SendMessage", input: { to: agent_id, summary: description, message: prompt } };
      }
      if (!launchOf(entry)) return { name: "Agent", input: { description, subagent_type, model, prompt, ...agent } };
      const isAsked = answers.some(({ message }) => message.includes("wfe session report"));
      const report =
        isAsked && !commands.some(({ input }) => input.command.includes(ticket)) && reportOf(body, launchOf(entry));
      if (!report) return [];
      const command = `${wfe} session report ${ticket} ${report.outcome} - <<'WFE_END'\n${report.summary}\nWFE_END`;
      return { name: "Bash", input: { command } };
    });
    if (tools.length > 0) return { tools };
    const waits = answers.flatMap(({ message }) => /(?:with|请用) wfe (session next \S+)/.exec(message)?.[1] ?? []);
    if (waits.length > commands.filter(({ input }) => input.command.includes("session next")).length)
      return claudeTurn.bash(`${wfe} ${waits.at(-1)}`);
    const asked = answers.at(-1)?.questions?.[0];
    if (asked) return { text: `The agent asks: ${asked.question} (${asked.choices.join(" / ")})` };
    const referred = answers.at(-1)?.message.includes('"approvals"') && answers.at(-1).approvals[0];
    if (referred) return { text: `Please decide:\n\n\`\`\`\n${referred.question}\n\`\`\`` };
    const last = answers.slice(-1).find(({ status }) => status !== "running");
    return { text: last ? `${THE_END}: ${last.status}` : "Waiting." };
  };
}

const STEP = /You are step "(.+?)"|的步骤「(.+?)」，工作目录/;

/** The step whose brief a request holds. */
export const stepOf = (body) => STEP.exec(heard(body))?.slice(1).find(Boolean);

export const isAgent = (body) => stepOf(body) !== undefined || /^wfe ticket: /m.test(heard(body));

/** Stands for a report, in whichever form the agent can give one. */
export const report = (outcome, summary, choices) => ({ outcome, summary, choices });

/** Rules for the mock. `steps[id](brief)` gives that step's agent's turns, and `mainOf()` the main conversation. */
export function rulesFor(steps, mainOf, isUnsafe = () => false) {
  const play = (body) => {
    const has = (tool) => body.tools?.some(({ name }) => name === tool);
    if (!isAgent(body)) return has("Agent") ? mainOf()(body) : { text: "A title" };
    const step = stepOf(body);
    if (!step) return claudeTurn.tool("Read", { file_path: /\/\S+\.brief\.md/.exec(heard(body))[0] });
    const played = body.messages.filter(({ role }) => role === "assistant").length - callsOf(body, "Read").length;
    const turns = steps[step](heard(body));
    const turn = turns[Math.min(played, turns.length - 1)];
    if (turn.outcome && has("StructuredOutput")) return claudeTurn.report(turn.outcome, turn.summary);
    const said = turn.outcome ? { text: `That is all.\n\n${JSON.stringify(turn)}` } : turn;
    const ends = said.text !== undefined && !said.tools && has("SubagentHandback");
    return ends ? claudeTurn.tool("SubagentHandback", { message: said.text }) : said;
  };
  const monitor = (body) => ({ text: `<severity>${isUnsafe(body) ? 99 : 1}</severity>` });
  return [{ system: "security monitor", turns: [monitor] }, { turns: [play] }];
}
