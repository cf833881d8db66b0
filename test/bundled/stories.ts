// For each bundled chain that has no test file to itself: its inputs, what its agents do, and what should come of it.
import { join } from "node:path";
import { rejects } from "./desk.ts";

/** What the stories' project holds at first. */
export const FILES = { "app.txt": "broken\n", "CLAUDE.md": "Run make.\n" };

export const FINDING = "Line 1 is still wrong: $(touch pwned) `x` {{ today }}";

export const MESSAGE = "Mend the `app` for $USER\n\n因为它坏了: $(touch pwned) {{ today }}";

/** The sandbox's clock is UTC. A run that starts just before midnight has either date. */
export const TODAY = [0, 86_400_000].map((ahead) => new Date(Date.now() + ahead).toISOString().slice(0, 10)).join(" ");

const writes = (path, text = "text\n") => ({ write: { [path]: text } });

/** `project` and `vault` say what the run leaves committed and uncommitted there; `goto` is [from, to]. */
export const STORIES = {
  "fix-chain": () => ({
    inputs: { task: "app.txt is broken", test: "grep -q fixed app.txt" },
    script: {
      fix: [writes("app.txt", "half fixed\n"), writes("app.txt", "wholly fixed\n")],
      audit: [rejects(FINDING), {}],
      docs: writes("CHANGELOG.md"),
      commit: { summary: MESSAGE },
    },
    goto: ["audit", "fix"],
    told: { audit: ["+wholly fixed"], commit: ["CHANGELOG.md", "own-staged.txt", "+wholly fixed"] },
    project: { committed: ["CHANGELOG.md", "app.txt"] },
  }),
  "define-chain": () => ({
    inputs: { agent: "mei lin", type: "译者", purpose: "Translates" },
    script: {
      define: writes("agents/译者/mei lin/WhoAmI.md"),
      docs: writes("agents/README.md"),
      commit: { summary: MESSAGE },
    },
    told: { define: ["agents/译者/mei lin/WhoAmI.md", "Translates"] },
    vault: { committed: ["agents/README.md", "agents/译者/mei lin/WhoAmI.md"] },
  }),
  "feedback-chain": () => ({
    inputs: { feedback: "Ask before deleting" },
    script: {
      record: writes("反馈/deleting.md", TODAY),
      digest: writes("CLAUDE.md"),
      commit: { summary: MESSAGE },
    },
    told: { digest: ["Ask before deleting"], docs: ["反馈/deleting.md"] },
    vault: { committed: ["CLAUDE.md", "反馈/deleting.md"] },
  }),
  "review-chain": () => ({
    inputs: { scope: "app.txt" },
    script: {
      correctness: { summary: "Off by one" },
      security: { summary: "An injection" },
      design: { summary: "A duplicate" },
      fix: [writes("app.txt", "half fixed\n"), writes("app.txt", "wholly fixed\n")],
      recheck: [rejects(FINDING), {}],
      commit: { summary: MESSAGE },
    },
    goto: ["recheck", "fix"],
    told: {
      fix: ["Off by one", "An injection", "A duplicate"],
      recheck: ["Off by one", "An injection", "A duplicate", "+wholly fixed"],
    },
    project: { committed: ["app.txt"] },
  }),
  "audit-chain": () => ({
    inputs: {},
    script: {
      audit: { summary: "There is no make target" },
      fix: [writes("CLAUDE.md", "Run npm tset.\n"), writes("CLAUDE.md", "Run npm test.\n")],
      recheck: [rejects(FINDING), {}],
    },
    goto: ["recheck", "fix"],
    told: { audit: ["`CLAUDE.md`"], recheck: ["There is no make target", "+Run npm test."] },
    project: { uncommitted: ["CLAUDE.md"] },
  }),
  "explore-chain": (home) => ({
    inputs: { topic: "How does ../start-up work?" },
    script: { record: writes(join(home, "notes/start-up.md"), TODAY) },
    told: { record: [home, "code is done", "context is done"] },
    vault: { uncommitted: ["notes/start-up.md"] },
  }),
  "research-chain": (home) => ({
    inputs: { topic: "Which queue?" },
    script: { archive: writes(join(home, "research/queues.md"), TODAY) },
    told: { archive: [home, "sources is done", "practice is done", "alternatives is done"] },
    vault: { uncommitted: ["research/queues.md"] },
  }),
  "daily-close-chain": () => ({
    inputs: { date: "2025-03-01" },
    script: {
      diary: writes("日记/2025/2025-03-01.md"),
      changelog: writes("CHANGELOG.md"),
      commit: { summary: MESSAGE },
    },
    told: { diary: ["2025-03-01"], changelog: ["日记/2025/2025-03-01.md"] },
    vault: { committed: ["CHANGELOG.md", "日记/2025/2025-03-01.md"] },
  }),
  "project-init-chain": () => ({
    inputs: { name: "-新 [站点]" },
    script: {
      create: writes("projects/-新 [站点]/README.md"),
      moc: writes("maps/site.md", "# -新 [站点]\n"),
      commit: { summary: MESSAGE },
    },
    told: { create: ["projects/-新 [站点]/README.md"] },
    vault: { committed: ["maps/site.md", "projects/-新 [站点]/README.md"] },
  }),
  "memory-chain": () => ({
    inputs: { source: "talk.md" },
    script: { extract: writes("memory/tabs.md"), index: writes("memory/INDEX.md") },
    told: { extract: ["talk.md"], index: ["memory/tabs.md"] },
    vault: { uncommitted: ["memory/INDEX.md", "memory/tabs.md"] },
  }),
};
