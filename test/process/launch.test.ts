import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { identifyProcess, liveness } from "../../src/process/pid-liveness.ts";
import { reap } from "../../src/process/reap.ts";
import { runProcess } from "../../src/process/run-process.ts";
import { isAlive, ROOT, sandbox, until } from "../support/sandbox.ts";

function launch(box, argv, options = {}) {
  const output = { stdout: "", stderr: "" };
  const done = runProcess({
    argv: typeof argv === "string" ? ["sh", "-c", argv] : argv,
    cwd: box.project,
    env: { ...box.env, WFE_ATTEMPT: randomUUID() },
    onStdout: (text) => (output.stdout += text),
    onStderr: (text) => (output.stderr += text),
    ...options,
  });
  return { output, done: done.then((exit) => ({ ...exit, ...output })) };
}

/** Shell text that starts `sleep` in a session of its own, and prints its pid. */
const escapee = (options = "") =>
  `node -e 'const c = require("child_process").spawn("/bin/sleep", ["600"], { detached: true, ${options} }); c.unref(); console.log(String(c.pid))'`;

const pidsIn = (text) => text.trim().split(/\s+/).map(Number);

/** A process that no launch knows of. */
function bystander(env = {}, [program, ...args] = ["sleep", "600"]) {
  const child = spawn(program, args, { detached: true, env: { PATH: process.env.PATH, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

describe("running a program", () => {
  test("it reads its input to the end, and its two streams and its status come back", async () => {
    const { done } = launch(sandbox(), "cat; echo oops >&2; exit 3", { stdin: "任务" });
    expect(await done).toEqual({ status: 3, signal: null, stdout: "任务", stderr: "oops\n" });
  });

  test("without input it meets end-of-file, and it need not read what it is given", async () => {
    expect((await launch(sandbox(), ["cat"]).done).status).toBe(0);
    expect((await launch(sandbox(), ["true"], { stdin: "x".repeat(4_000_000) }).done).status).toBe(0);
  });

  test("a character cut between two writes arrives whole", async () => {
    const { done } = launch(sandbox(), String.raw`printf '\344\270'; sleep 0.1; printf '\255'`);
    expect((await done).stdout).toBe("中");
  });

  test.each([
    [["no-such-program"], {}, /"no-such-program" was not found/],
    [["no-such-program"], { language: "zh" }, /找不到程序/],
    [["true"], { cwd: "/no/such/folder" }, /folder \/no\/such\/folder does not exist/],
    [["echo", "x".repeat(3_000_000)], {}, /too long/],
    [["echo", "a\0b"], {}, /NUL/],
    [["/"], {}, /permission denied/],
    [[""], {}, /names no program/],
  ])("one that cannot start is explained (%#)", async (argv, options, why) => {
    expect(await launch(sandbox(), argv, options).done).toMatchObject({
      status: null,
      failure: expect.stringMatching(why),
    });
  });

  test.each([
    ["exit 137", { status: 137, signal: null }],
    ["exit 255", { status: 255, signal: null }],
    ["kill -KILL $$", { status: null, signal: "SIGKILL" }],
    ["kill -PIPE $$", { status: null, signal: "SIGPIPE" }],
    ["kill -TERM 0", { status: null, signal: "SIGTERM" }],
  ])("an exit status is told from a signal: %s", async (script, exit) => {
    expect(await launch(sandbox(), script).done).toMatchObject(exit);
  });

  test("it gets its folder, its arguments and its environment as they are, and no more", async () => {
    const box = sandbox();
    const text = `任务 'a' "b" $(c) \\ \n😀${"x".repeat(100_000)}`;
    const script = "console.log(JSON.stringify([process.cwd(), process.argv.slice(1), process.env]))";
    const env = { "a-b": text, EMPTY: "", PATH: box.env.PATH };
    const { stdout } = await launch(box, ["node", "-e", script, text, ""], { env }).done;
    expect(JSON.parse(stdout)).toEqual([box.project, [text, ""], env]);
  });

  test("it is found as a shell finds it: on its own PATH, from its own folder, and past a file that cannot run", async () => {
    const box = sandbox();
    box.write("first/tool", "#!/bin/sh\necho first");
    chmodSync(box.write("second/tool", "#!/bin/sh\necho second"), 0o755);
    chmodSync(box.write("third/tool", "echo third"), 0o755);
    const found = async (program, ...folders) =>
      (await launch(box, [program], { env: { PATH: folders.join(":") } }).done).stdout;
    const [first, second, third] = ["first", "second", "third"].map((name) => join(box.project, name));
    expect([
      await found("tool", second, third),
      await found("tool", first, second),
      await found("tool", "second", third),
      await found("second/tool", third),
      await found("tool", third),
    ]).toEqual(["second\n", "second\n", "second\n", "second\n", "third\n"]);
  });

  test.runIf(process.platform === "linux")(
    "it leads a session of its own, with no signal ignored or blocked",
    async () => {
      const { stdout } = await launch(sandbox(), ["cat", "/proc/self/status"]).done;
      const field = (name) => new RegExp(`^${name}:.*\\s(\\S+)$`, "m").exec(stdout)[1];
      expect(["NSpgid", "NSsid"].map(field)).toEqual([field("Pid"), field("Pid")]);
      // Node leaves the real-time signals, from 32 up, as it found them.
      expect(["SigIgn", "SigBlk"].map((name) => BigInt(`0x${field(name)}`) & 0x7fffffffn)).toEqual([0n, 0n]);
    },
  );

  test("output of any size arrives whole from a program that ends at once", async () => {
    const box = sandbox();
    for (const count of [0, 1, 21_845, 21_846, 200_000]) {
      box.write("text", "中".repeat(count));
      expect((await launch(box, ["cat", "text"]).done).stdout).toBe("中".repeat(count));
    }
  });

  test("launches leave no descriptor open, whether they start or not", async () => {
    const box = sandbox();
    const round = async () => {
      for (const argv of [["echo", "a"], ["no-such-program"], ["echo", "\0"]])
        await launch(box, argv, { stdin: "a" }).done;
      return readdirSync("/dev/fd").length;
    };
    const before = await round();
    for (let rounds = 0; rounds < 20; rounds++) await round();
    expect(await round()).toBeLessThanOrEqual(before);
  });

  test("nothing starts once the signal has fired", async () => {
    const box = sandbox();
    expect((await launch(box, "touch ran", { signal: AbortSignal.abort() }).done).status).toBe(null);
    expect(box.exists("ran")).toBe(false);
  });

  test("its standard streams can be opened by name, launch after launch and many at once", async () => {
    const box = sandbox();
    const script = "text=$(cat /dev/stdin); echo a$text > /dev/stdout; echo b > /dev/stdout; echo $text > /dev/stderr";
    const inputs = Array.from({ length: 12 }, (_, index) => String(index));
    for (const _ of [1, 2]) {
      const ends = await Promise.all(inputs.map((stdin) => launch(box, script, { stdin }).done));
      expect(ends.map(({ stdout, stderr }) => stdout + stderr)).toEqual(inputs.map((text) => `a${text}\nb\n${text}\n`));
    }
  });

  test("a program whose start cannot be recorded is ended", async () => {
    let pid = 0;
    const onSpawn = (id) => {
      pid = id.pid;
      throw new Error("disk full");
    };
    await expect(launch(sandbox(), ["sleep", "600"], { onSpawn }).done).rejects.toThrow("disk full");
    expect(isAlive(pid)).toBe(false);
  });

  test("one that is stopped may run commands to clean up", async () => {
    const abort = new AbortController();
    const script = "trap 'sleep 0.2 && echo tidy; exit' TERM; sleep 600 & echo ready; wait";
    const { output, done } = launch(sandbox(), script, { signal: abort.signal });
    await until(() => output.stdout);
    abort.abort();
    expect((await done).stdout).toBe("ready\ntidy\n");
  });
});

describe("nothing is left behind", () => {
  test.each([
    ["a background job", "sleep 600 >/dev/null 2>&1 & echo $!"],
    ["a child in another session that holds the pipes", escapee('stdio: "inherit"')],
    ["a child in another session, after a failure", `${escapee('stdio: "ignore"')}; exit 1`],
  ])("%s", async (_, script) => {
    const [pid] = pidsIn((await launch(sandbox(), script).done).stdout);
    expect(pid).toBeGreaterThan(1);
    expect(isAlive(pid)).toBe(false);
  });

  test("an abort ends children that ignore SIGTERM, left the group, or cleared their environment", async () => {
    const abort = new AbortController();
    const hidden = escapee('stdio: "ignore", env: {}').replace("c.unref();", "");
    const script = `${escapee('stdio: "ignore"')}; ${hidden} & trap '' TERM; env -i /bin/sleep 600 & echo $! $$; wait`;
    const { output, done } = launch(sandbox(), script, { signal: abort.signal });
    await until(() => pidsIn(output.stdout).length === 4);
    abort.abort();
    expect((await done).signal).toBe("SIGKILL");
    expect(pidsIn(output.stdout).filter(isAlive)).toEqual([]);
  });

  test("a child that cannot be found does not hang the call by holding the pipes", async () => {
    const { status, stdout } = await launch(sandbox(), escapee('stdio: "inherit", env: {}')).done;
    process.kill(pidsIn(stdout)[0], "SIGKILL");
    expect(status).toBe(0);
  });
});

describe("after a driver's crash", () => {
  test("the tag finds an unrecorded process and those of nested runs, but no similar tag", async () => {
    const mark = randomUUID();
    const children = [mark, `${mark}:inner`, `outer:${mark}`, `${mark}0`].map((WFE_ATTEMPT) =>
      bystander({ WFE_ATTEMPT }),
    );
    await reap({ tag: mark });
    expect(children.map(({ pid }) => isAlive(pid))).toEqual([false, false, false, true]);
  });

  test("the recorded process is ended, and a stranger that has its pid is not", async () => {
    const { pid } = bystander();
    await reap({ tag: randomUUID(), process: { ...identifyProcess(pid), started: "earlier" } });
    await reap({ tag: randomUUID(), process: { ...identifyProcess(pid), host: "elsewhere" } });
    expect(isAlive(pid)).toBe(true);
    await reap({ tag: randomUUID(), process: identifyProcess(pid) });
    expect(isAlive(pid)).toBe(false);
  });

  test("a process that carries the tag itself spares itself and its ancestors", async () => {
    const box = sandbox({ WFE_ATTEMPT: randomUUID() });
    const { build } = await import("rolldown");
    const output = { file: join(box.project, "reap.cjs"), format: "cjs" };
    await build({ input: join(ROOT, "src/process/reap.ts"), platform: "node", output });
    const script = `sleep 600 & node -e 'require("./reap.cjs").reap({ tag: process.env.WFE_ATTEMPT })' && echo $!`;
    const { status, stdout } = spawnSync("sh", ["-c", script], { cwd: box.project, env: box.env, encoding: "utf8" });
    expect([status, isAlive(Number(stdout))]).toEqual([0, false]);
  });
});

describe("who is alive", () => {
  test("a process is known by more than its pid", () => {
    const self = identifyProcess(process.pid);
    expect([self, { ...self, started: "0" }, { ...self, host: "elsewhere" }].map(liveness)).toEqual([
      "alive",
      "dead",
      "unknown",
    ]);
    expect([0, -1, Number.NaN].map(identifyProcess)).toEqual([undefined, undefined, undefined]);
  });

  test("a zombie is dead", async () => {
    const parent = bystander({}, ["sh", "-c", "sleep 600 & echo $!; exec sleep 600"]);
    const pid = Number(String((await once(parent.stdout, "data"))[0]));
    const id = identifyProcess(pid);
    process.kill(pid, "SIGKILL");
    await until(() => !isAlive(pid));
    expect(liveness(id)).toBe("dead");
  });
});
