// The templates that the harness runs. `script(role)` is the command line of agent.sh.

/** A killed agent uses up a try, so every step has plenty. */
const step = (id, depends_on, more) => ({ id, depends_on, retry: { max_attempts: 99 }, ...more });
const env = (ROLE) => ({ ROLE, ROUND: "{{ loop }}" });
const agent = (id, after, role, more) => step(id, after, { prompt_template: "work", env: env(role), ...more });
const backTo = (goto) => ({ on_failure: { goto, max_loops: 1 } });

const command = (script, id, after, more) => step(id, after, { run: script("command"), env: env(""), ...more });

/** A run that `work` ends before its time, so that `later` never starts and only the clean-up is left. */
const endedBy = (script, work) => ({
  loops: {},
  end: "failed",
  states: { work: "failed", later: "pending" },
  cleanUps: { down: { after: ["up", "aside", "work"], times: 1 } },
  steps: [
    command(script, "up", []),
    agent("aside", ["up"], "work"),
    work,
    agent("later", ["work", "aside"], "work"),
    agent("down", ["up", "later"], "work", { always: true }),
  ],
});

/** `end` and `states` give the statuses that are not `completed`. Each of `cleanUps` must run so many `times`. */
export const TEMPLATES = {
  loop: (script) => ({
    loops: { review: 1 },
    steps: [
      agent("fix", [], "work", { verify: script("verify") }),
      step("test", ["fix"], { run: script("command"), env: env("") }),
      agent("review", ["fix"], "judge", backTo("fix")),
      agent("commit", ["test", "review"], "large"),
    ],
  }),
  "fan-out": (script) => ({
    loops: { audit: 1 },
    steps: [
      step("list", [], { run: script("list"), env: env(""), output_schema: { type: "array" } }),
      agent("each", ["list"], "work", { for_each: "steps.list.data", max_parallel: 2 }),
      agent("aside", [], "flaky"),
      agent("audit", ["each"], "judge", backTo("each")),
    ],
  }),
  nesting: () => ({
    loops: { "part[0]/review": 1, "part[1]/review": 1 },
    approvals: ["legal", "owner"],
    inner: [agent("draft", [], "work"), agent("review", ["draft"], "judge", backTo("draft"))],
    steps: [
      { id: "part", workflow: "inner", for_each: '"a,b" | split: ","' },
      { id: "legal", approval: "May it go?" },
      { id: "owner", approval: "May it go?" },
      agent("ship", ["part", "legal", "owner"], "work"),
    ],
  }),
  rounds: (script) => ({
    loops: { review: 1 },
    states: { lint: "failed", ship: "skipped" },
    cleanUps: {
      down: { after: ["build", "review", "decide"], times: 1 },
      "part/close": { after: ["part/edit"], times: 2 },
    },
    outputs: { last: "{{ steps.build.result }}" },
    inner: [
      step("edit", [], { prompt_template: "work", env: { ROLE: "work" } }),
      step("close", ["edit"], { run: script("command"), always: true }),
    ],
    steps: [
      agent("lint", [], "judge", { on_failure: "continue" }),
      agent("build", ["lint"], "work", { until: "round == 2", env: { ROLE: "work", ROUND: "{{ loop }}.{{ round }}" } }),
      agent("review", ["build"], "judge", backTo("build")),
      { id: "part", depends_on: "review", workflow: "inner", until: "round == 2", env: { ROUND: "{{ round }}" } },
      agent("decide", ["part"], "work", { finish_when: 'result contains "done"' }),
      agent("ship", ["decide"], "work"),
      command(script, "down", ["build", "ship"], { always: true }),
    ],
  }),
  failure: (script) => endedBy(script, agent("work", ["aside"], "judge")),
  cancel: (script) => endedBy(script, step("work", ["aside"], { run: 'wfe cancel "$WFE_RUN"; sleep 60' })),
};
