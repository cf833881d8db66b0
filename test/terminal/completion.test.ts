import { basename } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { hasTmux, located, terminal } from "./tmux.ts";

async function withRun() {
  const box = sandbox({ WFE_LANG: "en" });
  box.template(
    "deploy",
    `
    inputs: [{ name: target, required: true }, { name: depth, default: quick, choices: [quick, "$(touch ran) all"] }]
    steps:
      - { id: build, prompt_template: "{{ target }} {{ depth }}" }
      - { id: 发布, depends_on: build, approval: Go? }`,
  );
  const { run_path } = await box.json(["create", "deploy", "target=a"]);
  return { box, name: basename(run_path, ".json") };
}

test("completion knows commands, flags and their values, templates, inputs, runs and steps", async () => {
  const { box, name } = await withRun();
  const expected = {
    "wfe ru": ["run", "runs"],
    "wfe comp": ["completion"],
    "wfe run --acc": ["--access"],
    "wfe run --access ": ["read", "edit", "full"],
    "wfe run --provider=co": ["--provider=codex"],
    "wfe run -j 2 --wait dep": ["deploy"],
    "wfe run deploy ": ["target=", "depth="],
    'wfe run deploy target="a b" ': ["depth="],
    "wfe run deploy depth=q": ["depth=quick"],
    "wfe session start deploy t": ["target="],
    "wfe show ": [name],
    "wfe show dep": [name.slice(4)],
    "wfe resume deploy --from ": ["build", "发布"],
    "wfe update deploy build c": ["completed"],
    "wfe diff deploy ": ["build", "发布"],
    "wfe diff deploy --s": ["--stat"],
    "wfe undo deploy ": ["build", "发布"],
    "wfe undo deploy --d": ["--dry-run"],
    "wfe commit --w": ["--whole"],
    "wfe runs --status p": ["paused"],
    "wfe logs nowhere ": [],
  };
  for (const [line, words] of Object.entries(expected)) {
    const { stdout } = await box.wfe(["complete", line]);
    expect(stdout.match(/^[^\t\n]+/gm) ?? [], line).toEqual(words);
  }
});

const SHELLS = {
  bash: ["--norc --noprofile", 'eval "$(wfe completion bash)"'],
  zsh: ["-f", 'autoload compinit; compinit -u -D; eval "$(wfe completion zsh)"'],
  fish: ["--no-config", "set fish_autosuggestion_enabled 0; wfe completion fish | source"],
};

for (const [shell, [flags, setUp]] of Object.entries(SHELLS)) {
  test.skipIf(!hasTmux || !located(shell))(`Tab completes in ${shell}, and a choice stays text`, async () => {
    const { box } = await withRun();
    box.write("notes.txt", "From a file");
    const screen = await terminal(box, { columns: 200, shell: `${located(shell)} ${flags}` });
    screen.enter(`${setUp}; echo set-"up"`);
    await screen.shows("set-up");
    for (const [typed, completed] of [
      ["wfe crea", "wfe create"],
      ["depl", "create deploy"],
      ["ta", "deploy target="],
      ["not", "target=notes.txt"],
      ["de", "depth="],
      ["\\$", /depth=.*all/],
    ]) {
      screen.type(`${typed}\t`);
      await screen.shows(completed);
    }
    screen.enter("");
    await screen.shows("run_path");
    const runs = await box.json(["runs", "notes", "--json"]);
    expect(runs.map(({ inputs }) => inputs)).toEqual([{ target: "notes.txt", depth: "$(touch ran) all" }]);
    expect(box.exists("ran")).toBe(false);
  });
}
