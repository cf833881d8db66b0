// The templates that the harness runs. `script(role)` is the command line of agent.sh.

/** A killed agent uses up a try, so every step has plenty. */
const step = (id, depends_on, more) => ({ id, depends_on, retry: { max_attempts: 99 }, ...more });
const env = (ROLE) => ({ ROLE, ROUND: "{{ loop }}" });
const agent = (id, after, role, more) => step(id, after, { prompt_template: "work", env: env(role), ...more });
const backTo = (goto) => ({ on_failure: { goto, max_loops: 1 } });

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
};
