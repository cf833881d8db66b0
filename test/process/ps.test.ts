import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { isAlive } from "../support/sandbox.ts";

test("on a system without /proc, ps tells who is alive and who carries a mark", async () => {
  vi.resetModules();
  const { platform } = process;
  Object.defineProperty(process, "platform", { value: "darwin" });
  const { identifyProcess: identify, liveness } = await import("../../src/process/pid-liveness.ts");
  const { reap } = await import("../../src/process/reap.ts");
  Object.defineProperty(process, "platform", { value: platform });

  const mark = randomUUID();
  const [marked, other] = [`outer:${mark}`, "other"].map((WFE_ATTEMPT) => {
    const child = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { env: { WFE_ATTEMPT } });
    onTestFinished(() => void child.kill("SIGKILL"));
    return identify(child.pid);
  });
  expect(marked.started).toMatch(/\d\d:\d\d:\d\d \d{4}$/);
  await reap({ tag: mark });
  expect([liveness(marked), liveness(other), isAlive(marked.pid)]).toEqual(["dead", "alive", false]);
});
