import { expect, test } from "vitest";
import { scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";
import { hasTmux, terminal } from "./tmux.ts";

test.skipIf(!hasTmux)(
  "a check that is left to the user is shown whole, and can be answered at the prompt",
  async () => {
    const box = sandbox();
    box.repository({ "check.sh": "grep -q old value || { echo expected old; exit 1; }\n", value: "old\n" });
    const sh = "echo new > value; { seq -f '# line %g' 250; echo 'grep -q new value'; } > check.sh";
    scriptAgent(box, { fix: [{ sh }] });
    box.template("t", "steps: [{ id: fix, prompt_template: Fix., verify: sh check.sh, protect: [check.sh] }]");

    const { status, stderr } = await box.wfe(["run", "t"], { env: { WFE_LANG: "zh" } });
    expect(status).toBe(3);
    expect(stderr.match(/\+# line/g)).toHaveLength(250);
    expect(stderr).toMatch(/expected old\n.*\n\n等待审批 fix：sh check.sh 只有.*\n批准：wfe approve /);

    const screen = await terminal(box);
    screen.enter('WFE_LANG=en wfe resume; echo "exit=$?"');
    const asked = await screen.shows("fix [y/n]");
    expect(asked).toContain("+# line 250\n  +grep -q new value");
    expect(screen.coloured()).toContain("\u001b[31m  -grep -q old value");
    screen.enter("y");
    expect(await screen.shows("exit=0")).toContain("Accepted by a person: the change to check.sh");
    screen.close();
  },
);

test("a conflict, a merge and held work show in wfe show and at the run's end", async () => {
  const box = sandbox();
  box.repository({ "list.txt": "start\n" });
  const append = 'touch "$HOME/$WFE_STEP"; until [ -e ~/a -a -e ~/b ]; do sleep 0.1; done; echo $WFE_STEP >> list.txt';
  const steps = [
    ...["a", "b"].map((id) => ({ id, isolate: true, run: append })),
    { id: "idea", isolate: "hold", run: "echo idea > idea.txt" },
  ];
  box.template("t", JSON.stringify({ steps }));

  const { stderr } = await box.wfe(["run", "t"]);

  expect(stderr).toMatch(/conflicts in list.txt.*Held, .*: idea\n/s);
  const { stdout } = await box.wfe(["show", "run_t"]);
  for (const text of ["a · completed · merged", "idea · completed · held", "Not merged, for a conflict in: list.txt"])
    expect(stdout).toContain(text);
});
