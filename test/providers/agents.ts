// The providers behind one script, so that one test can be told for all. A script is a list of moves:
// `{ shell }`, `{ report: [outcome, summary, data] }`, `{ ask: [question, choices] }`, `{ say }` and `{ rateLimit: true }`.
import { ACP_AGENTS, ARE_REAL, withRealAgent } from "../agents/agents.ts";
import { ACP_ADAPTER, claudeTurn, codexTurn, withClaude, withCodex } from "../support/agent-clis.ts";

const RATE_LIMIT = { status: 429, error: { type: "rate_limit_error", message: "Slow down" } };

const turnsOf = (moves, shell, report, ask) =>
  moves.map((move) => {
    if (move.shell) return shell(move.shell);
    if (move.report) return report(...move.report);
    if (move.ask) return ask(...move.ask);
    return move.rateLimit ? RATE_LIMIT : { text: move.say };
  });

/** It keeps to the step's access by itself, as a `command` provider is asked to. */
const COMMAND_AGENT = `
const { readFileSync } = require("node:fs");
const { spawnSync } = require("node:child_process");
readFileSync(0);
for (const { shell, report, ask, say, rateLimit } of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
  if (shell && (process.env.WFE_ACCESS === "full" || shell.startsWith("git log"))) {
    console.log("$ " + shell);
    spawnSync("sh", ["-c", shell], { stdio: "inherit" });
  }
  if (report) console.log(JSON.stringify({ outcome: report[0], summary: report[1], data: report[2], cost_usd: 0.003 }));
  if (ask) console.log(JSON.stringify({ outcome: "question", summary: ask[0], choices: ask[1] }));
  if (say) console.log(say);
  if (rateLimit) {
    console.error("HTTP 429");
    process.exit(75);
  }
}`;

const LIGHT_AGENTS = {
  async claude(box, moves) {
    await withClaude(box, [{ turns: turnsOf(moves, claudeTurn.bash, claudeTurn.report, claudeTurn.question) }]);
  },
  async codex(box, moves) {
    const report = (outcome, summary, data) => codexTurn.report(outcome, summary, JSON.stringify(data) ?? null);
    await withCodex(box, turnsOf(moves, codexTurn.shell, report, codexTurn.question));
    box.settings({ provider: "codex" });
  },
  async acp(box, moves) {
    await withClaude(box, [{ turns: turnsOf(moves, claudeTurn.bash, claudeTurn.answer, claudeTurn.questionInAnswer) }]);
    box.settings({ provider: "mine", providers: { mine: ACP_ADAPTER } });
  },
  async command(box, moves) {
    const command = [
      "node",
      box.write("../agent.cjs", COMMAND_AGENT),
      box.write("../moves.json", JSON.stringify(moves)),
    ];
    box.settings({ provider: "mine", providers: { mine: { command } } });
  },
};

const heavyAgent = (name) => async (box, moves) => {
  const { provider } = await withRealAgent(box, name, moves);
  box.settings({ provider: "mine", providers: { mine: provider } });
};

/** Each makes its provider the sandbox's default. Called again, it replaces the script. */
export const AGENTS = ARE_REAL ? Object.fromEntries(ACP_AGENTS.map((name) => [name, heavyAgent(name)])) : LIGHT_AGENTS;
