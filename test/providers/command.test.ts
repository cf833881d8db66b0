import { expect, test } from "vitest";
import { findProvider } from "../../src/providers/provider-registry.ts";
import { isAlive, sandbox } from "../support/sandbox.ts";
import { oneCall } from "./one-call.ts";

const REPORT = `echo '{"outcome":"completed","summary":"done","cost_usd":0.4}'`;
const shell = (script, box = sandbox(), options = {}) => oneCall(box, { command: ["sh", "-c", script] }, options);
const letters = (count) => `head -c ${count} /dev/zero | tr '\\0' x`;

test("a report from a program that then fails completes nothing, but its cost counts", async () => {
  expect(await shell(`${REPORT}; echo broke >&2; exit 3`)).toMatchObject({
    end: "crashed",
    result: { text: "sh exited with status 3: broke" },
    costUsd: 0.4,
  });
});

test("a report is found after more output than is kept", async () => {
  expect((await shell(`${letters(20e6)}; ${REPORT}`)).end).toBe("completed");
});

test.each([2 ** 23 + 1, 20e6])("a report of %i bytes is refused by the limit's name", async (size) => {
  const { end, result } = await shell(`printf '{"outcome":"completed","summary":"'; ${letters(size)}; echo '"}'`);
  expect(end).toBe("crashed");
  expect(result.text).toContain("limit of 8 MiB");
});

test("what an agent leaves running in another session is ended, even after a good report", async () => {
  const box = sandbox();
  const daemon = `const c = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); c.unref(); console.log(String(c.pid))`;
  expect((await shell(`node -e '${daemon}' > pid; ${REPORT}`, box)).end).toBe("completed");
  expect(isAlive(Number(box.read("pid")))).toBe(false);
});

test("an error that quotes the end of an answer holds no part of a secret", async () => {
  const box = sandbox({ MY_TOKEN: `made-up-${"7".repeat(40)}` });
  const { end, result } = await shell(`printf "$MY_TOKEN"; ${letters(580)}`, box, { language: "zh" });
  expect(end).toBe("crashed");
  expect(result.text).toMatch(/没有以报告.*\*\*\*x{580}$/);
});

test("an unknown provider is refused with the known ones", async () => {
  await expect(findProvider("cluade", new Map([["mine", { command: ["x"] }]]))).rejects.toThrow(
    /"cluade".*claude, codex, gemini, qwen, opencode, mine/s,
  );
});
