// Runs each recipe of docs/recipes.md as the page has it.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { readRun } from "../../src/store/load-run.ts";
import { scriptAgent } from "../support/agent.ts";
import { isAlive, ROOT, sandbox, until, WFE } from "../support/sandbox.ts";

const PAGE = readFileSync(join(ROOT, "docs/recipes.md"), "utf8");

/** The code blocks between this heading and the next. */
function blocksUnder(heading) {
  const section = PAGE.split(/^##+ /m).find((text) => text.startsWith(`${heading}\n`));
  return [...section.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, text]) => text);
}

const shell = (program, script, options) =>
  new Promise((end) =>
    execFile(program, ["-ec", script], options, (error, stdout, stderr) =>
      end({ status: error?.code ?? 0, output: stdout + stderr }),
    ),
  );

/** A sandbox with `wfe` installed in a folder that only the user's own PATH has. */
function installed() {
  const box = sandbox();
  const bin = join(box.userHome, "my bin");
  mkdirSync(bin);
  symlinkSync(WFE, join(bin, "wfe"));
  box.env.PATH = `${bin}:${box.env.PATH}`;
  return { box, bin };
}

const PROJECT = {
  "package.json": JSON.stringify({ scripts: { test: "sh test/check.sh" } }),
  ".npmrc": "update-notifier=false\n",
  "test/check.sh": "grep -q fixed src/app.txt\n",
  "src/app.txt": "FIXME\n",
};
const FIX = { fix: [{ sh: "echo fixed > src/app.txt" }], commit: [{ summary: "Fix the app" }] };

test("a nightly run from cron", async () => {
  const { box } = installed();
  const app = join(box.userHome, "code/app");
  box.repository(PROJECT, app);
  scriptAgent(box, FIX);
  const [savePath, nightly, crontab] = blocksUnder("A nightly run from cron");
  expect(await shell("sh", savePath, { env: box.env })).toEqual({ status: 0, output: "" });
  box.write(join(box.userHome, /^# ~\/(.*)/.exec(nightly)[1]), nightly);

  const env = { HOME: box.userHome, LOGNAME: "user", PATH: "/usr/bin:/bin", SHELL: "/bin/sh" };
  const { status } = await shell("/bin/sh", crontab.replace(/^(\S+ ){5}/, ""), { env, cwd: box.userHome });

  const log = box.read(join(box.userHome, ".config/wfe/nightly.log"));
  expect(status, log).toBe(0);
  const path = /^\/.*\.json$/m.exec(log)[0];
  const pid = readRun(path).driver?.pid;
  await until(() => !pid || !isAlive(pid));
  const shown = await box.json(["show", path, "--json"]);
  expect(shown).toMatchObject({ status: "completed", changed: ["src/app.txt"] });
  expect(box.git(["log", "--format=%s", shown.branch], app)).toBe("Fix the app\nStart");
  expect(box.read(join(app, "src/app.txt"))).toBe("FIXME\n");
});

test("a CI job", async () => {
  const { box } = installed();
  box.repository(PROJECT);
  const origin = join(box.root, "origin.git");
  box.git(["init", "--bare", origin]);
  box.git(["remote", "add", "origin", origin]);
  box.write(join(box.userHome, ".gitconfig"), "");
  const agent = scriptAgent(box, FIX);
  const values = { "secrets.ANTHROPIC_API_KEY": "dummy-key", "inputs.task": 'Fix "it"; $(touch gotcha)' };
  const runner = { ...box.env, CI: "true", RUNNER_TEMP: box.root, GITHUB_RUN_ID: "7" };

  for (const { run, env = {} } of parse(blocksUnder("A CI job")[0]).fix.steps.slice(-2)) {
    const own = Object.entries(env).map(([name, value]) => [name, values[/^\$\{\{ (\S+) }}$/.exec(value)[1]]]);
    const { status, output } = await shell("bash", run, {
      cwd: box.project,
      env: { ...runner, ...Object.fromEntries(own) },
    });
    expect(status, output).toBe(0);
  }

  expect(box.git(["log", "-1", "--format=%an: %s", "wfe/fix-7"], origin)).toBe("wfe: Fix the app");
  expect(agent.callsOf("fix")[0].brief).toContain(values["inputs.task"]);
  expect(box.exists("gotcha")).toBe(false);
});

const QUESTION = '-x "Ship" <!channel> & $(go)?';
const ESCAPED = '-x "Ship" &lt;!channel&gt; &amp; $(go)?';

/** Sets up the recipe's script, and runs a template up to its approval. */
function askWith(box, heading) {
  box.write(join(box.home, "workflows/config.yaml"), blocksUnder("Notifications")[0]);
  box.write(join(box.home, "notify.mjs"), blocksUnder(heading)[0]);
  box.template("ship", JSON.stringify({ steps: [{ id: "ok", approval: QUESTION }] }));
  return box.wfe(["run", "ship"]);
}

test.each([
  ["On a Mac's desktop", "osascript", ["-e", expect.stringMatching(/^on run argv\n/), "wfe ship: approval", QUESTION]],
  ["On a Linux desktop", "notify-send", ["--", "wfe ship: approval", ESCAPED]],
])("a notification: %s", async (heading, program, args) => {
  const { box, bin } = installed();
  chmodSync(box.write(join(bin, program), `#!/bin/sh\nprintf '%s\\0' "$@" > "$HOME/shown"\n`), 0o755);
  expect((await askWith(box, heading)).stderr).not.toContain("notify failed");
  expect(box.read(join(box.userHome, "shown")).split("\0").slice(0, -1)).toEqual(args);
});

test("a notification to a chat's webhook, whose command answers the approval", async () => {
  const { box } = installed();
  const posted = [];
  const server = createServer(async (request, response) => {
    posted.push((await json(request)).text);
    response.writeHead(posted.length === 1 ? 200 : 410, { connection: "close" }).end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  box.write(join(box.userHome, ".config/wfe/webhook"), `http://127.0.0.1:${server.address().port}/hook\n`);

  await askWith(box, "To a chat's webhook");

  const [heading, question, command] = posted[0].split("\n");
  expect([heading, question]).toEqual([expect.stringMatching(/^run_ship_\w+: approval$/), ESCAPED]);
  const approved = await shell("sh", command, { env: box.env });
  expect(posted[1]).toMatch(/^run_ship_\w+: completed/);
  expect(approved).toEqual({ status: 0, output: expect.stringContaining("notify failed: The webhook answered 410.") });
});
