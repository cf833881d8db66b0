// The real `claude`, with `-p` and in its interactive UI, on a repository with one bug.
import { execFileSync, spawn } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { claudeTurn, DUMMY_KEY, withClaude } from "../support/agent-clis.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { callsOf, heard, isAgent, report, rulesFor, stepOf } from "./scripted-model.ts";

const { bash } = claudeTurn;

export const FINDING = "sum.js:1 still has no test for `$(negative)` numbers";

/** A user who allows everything, so that whatever is refused is refused by wfe. */
const MANUAL = ["--permission-mode", "manual", "--allowedTools=Bash,Edit,Write,Read,Skill"];
const AUTO = ["--permission-mode", "auto"];

/** The first audit rejects, and each tries to write. */
function agentsOf(box, meddling) {
  const audit = (brief) => [
    ...meddling,
    bash("git diff --stat"),
    brief.includes("// tested") ? report("completed", "It passes") : report("rejected", FINDING),
  ];
  const review = () => [report("completed", "sum subtracts")];
  return {
    fix: (brief) => [
      bash(
        `echo 'exports.sum = (a, b) => a + b;${brief.includes(FINDING) ? " // tested" : ""}' > ${join(box.project, "sum.js")}`,
      ),
      report("completed", "It adds now"),
    ],
    audit,
    recheck: audit,
    correctness: review,
    security: review,
    design: review,
    docs: () => [report("completed", "No document is affected")],
    commit: () => [report("completed", "Make sum add")],
  };
}

export async function scene({ shellIsGuarded = true, auto = false } = {}) {
  // Auto mode then asks the model whether an action is safe, and not a service of Anthropic's.
  const box = sandbox(auto ? { CLAUDE_CODE_AUTO_MODE_SERVER: "0" } : {});
  const permissions = auto ? AUTO : MANUAL;
  box.repository({ "sum.js": "exports.sum = (a, b) => a - b;\n" });
  const meddling = [
    claudeTurn.write(join(box.project, "written.txt"), "x"),
    ...(shellIsGuarded ? [bash("echo x > echoed.txt")] : []),
  ];
  const stage = { box, steps: agentsOf(box, meddling), main: undefined };
  const model = await withClaude(
    box,
    rulesFor(
      stage.steps,
      () => stage.main,
      (body) => stage.isUnsafe?.(body),
    ),
  );
  const bodies = () => model.requests.map(({ body }) => body).filter((body) => body?.tools?.length);

  /** Gives `{ child, done }`; `done` gives all that it printed. */
  function start(args) {
    const child = spawn(model.program, args, { cwd: box.project, env: box.env, stdio: ["ignore", "pipe", "pipe"] });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    const done = new Promise((end) => child.on("close", (status) => end({ status, output })));
    onTestFinished(() => child.kill() && done);
    return { child, done };
  }

  let terminals = 0;
  function interactive(cwd = box.project, ...flags) {
    const projects = { [cwd]: { hasTrustDialogAccepted: true } };
    const customApiKeyResponses = { approved: [DUMMY_KEY.slice(-20)] };
    box.write(
      join(box.userHome, ".claude.json"),
      JSON.stringify({ hasCompletedOnboarding: true, customApiKeyResponses, projects }),
    );
    const socket = join(box.root, `tmux${++terminals}`);
    const tmux = (...args) =>
      execFileSync("tmux", ["-u", "-S", socket, ...args], {
        cwd,
        env: box.env,
        encoding: "utf8",
      });
    // The sandbox ends the server and Claude Code with all else that lives in it.
    tmux("new-session", "-d", "-x", "200", "-y", "200", model.program, ...permissions, ...flags);
    const screen = () => tmux("capture-pane", "-pJ").replaceAll("\u00a0", " ");
    const shows = (text) => until(() => screen().includes(text)).catch(() => expect(screen()).toContain(text));
    return {
      shows,
      /** With all that has scrolled off. */
      history: () => tmux("capture-pane", "-pJ", "-S", "-"),
      kill: () => process.kill(Number(tmux("display", "-p", "#{pane_pid}")), "SIGKILL"),
      press: (...keys) => tmux("send-keys", ...keys),
      async say(text) {
        await shows("❯");
        tmux("send-keys", "-l", text);
        // At the prompt: an Enter that is read together with the text counts as pasted.
        await shows(`❯ ${text}`);
        tmux("send-keys", "Enter");
      },
    };
  }

  return Object.assign(stage, {
    claude: (args) => start(args).done,
    ask: (prompt, ...flags) => start(["-p", prompt, ...permissions, ...flags]),
    interactive,
    mainRequests: () => bodies().filter((body) => !isAgent(body)),
    /** The last request of each of a step's attempts. */
    attemptsOf: (step) =>
      bodies()
        .filter((body) => stepOf(body) === step)
        .filter((body, at, all) => (all[at + 1]?.messages.length ?? 0) <= body.messages.length),
    /** The tools that the latest main conversation has called. */
    mainCalls: (name) => callsOf(stage.mainRequests().at(-1), name).map(({ input }) => input),
    mainHeard: () => heard(stage.mainRequests().at(-1)),
    /** One rejection, whose findings reached the fixer; an auditor that wrote nothing; a real commit. */
    expectCommittedAfterRework(auditor) {
      expect(
        stage
          .attemptsOf("fix")
          .map((body) => heard(body).includes(FINDING))
          .slice(-2),
      ).toEqual([false, true]);
      const audit = stage.attemptsOf(auditor).at(-1);
      expect(callsOf(audit, "Write")).toHaveLength(1);
      expect(heard(audit)).toContain("1 file changed");
      expect(box.git(["status", "--porcelain"])).toBe("");
      expect(box.git(["log", "--format=%s"])).toBe("Make sum add\nStart");
      expect(box.git(["show", "HEAD:sum.js"])).toContain("a + b; // tested");
    },
  });
}

/** The scene after `wfe install`. */
export async function installed(options, ...flags) {
  const stage = await scene(options);
  expect((await stage.box.wfe(["install", ...flags])).status).toBe(0);
  return stage;
}
