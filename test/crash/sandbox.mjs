// A scratch home in which one run is driven and killed.
import { execFile, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { TEMPLATES } from "./templates.mjs";

const HERE = dirname(fileURLToPath(import.meta.url));
const WFE = join(HERE, "../../dist/wfe.js");

/** Says whether the process was there. */
export function kill(pid) {
  try {
    return process.kill(pid, "SIGKILL");
  } catch {
    return false;
  }
}

const open = new Set();

/** For a harness that is stopped half-way. */
export function removeSandboxes() {
  for (const box of open) {
    for (const child of box.children) child.kill("SIGKILL");
    box.remove();
  }
}

export class CrashSandbox {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "wfe-crash-")));
  record = join(this.root, "record/lines");
  runs = join(this.root, "workflows/runs");
  /** By inode, how many bytes of a file have been synced. */
  #durable = new Map();
  children = [];

  constructor(name, without) {
    const script = (role) => ["sh", join(HERE, "agent.sh"), this.record, ...(role ? [role] : [])];
    open.add(this);
    this.without = without;
    this.template = TEMPLATES[name](script);
    const files = {
      "record/lines": "",
      "workflows/config.yaml": JSON.stringify({ provider: "sh", providers: { sh: { command: script() } } }),
      "workflows/templates/t.yaml": JSON.stringify({ outputs: this.template.outputs, steps: this.template.steps }),
      "workflows/templates/inner.yaml": JSON.stringify({ steps: this.template.inner }),
    };
    for (const [path, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(this.root, path)), { recursive: true });
      fs.writeFileSync(join(this.root, path), content);
    }
  }

  note = (line) => fs.appendFileSync(this.record, `${line}\n`);
  lines = () => fs.readFileSync(this.record, "utf8");

  get runFile() {
    const name = fs.existsSync(this.runs) && fs.readdirSync(this.runs).find((each) => each.endsWith(".json"));
    return name ? join(this.runs, name) : undefined;
  }

  /** Starts `wfe` on the disk of disk.cjs. `onWrite` hears the number of each write. */
  start(args, disk = {}, onWrite = () => {}) {
    const TEST_DISK = JSON.stringify({ ...disk, reports: true, without: this.without });
    const child = spawn(process.execPath, ["-r", join(HERE, "disk.cjs"), WFE, ...args], {
      cwd: this.root,
      env: {
        PATH: "/usr/bin:/bin",
        HOME: this.root,
        WFE_HOME: this.root,
        WFE_LANG: "en",
        TMPDIR: this.root,
        TEST_DISK,
        DRIVER: String(this.children.length),
      },
      stdio: ["ignore", "pipe", "pipe", "pipe"],
      // Only to catch a hang.
      timeout: 90_000,
    });
    this.children.push(child);
    const heard = { stdout: "", stderr: "", writes: 0 };
    for (const name of ["stdout", "stderr"])
      child[name].on("data", (text) => Object.assign(heard, { [name]: heard[name] + text }));
    let rest = "";
    child.stdio[3].on("data", (text) => {
      const lines = (rest + text).split("\n");
      rest = lines.pop();
      for (const [what, inode, size] of lines.map((line) => line.split(" "))) {
        if (what === "synced") this.#durable.set(Number(inode), Number(size));
        else onWrite(++heard.writes);
      }
    });
    const done = new Promise((end) => child.on("close", (status, signal) => end({ status, signal, ...heard })));
    return { child, done };
  }

  /** The agents and their tools: each has this sandbox's record among its arguments. */
  async processes() {
    const { stdout } = await promisify(execFile)("ps", ["-Aww", "-o", "pid=,args="], { maxBuffer: 1 << 28 });
    return stdout.split("\n").flatMap((line) => (line.includes(this.record) ? Number.parseInt(line, 10) : []));
  }

  /** What a power cut does to files: of the bytes that were never synced, some are lost, or read as zeros. */
  dropUnsynced(random) {
    if (!fs.existsSync(this.runs)) return;
    for (const name of fs.readdirSync(this.runs, { recursive: true })) {
      const path = join(this.runs, name);
      const file = fs.statSync(path);
      if (!file.isFile()) continue;
      const synced = Math.min(this.#durable.get(file.ino) ?? 0, file.size);
      const kept = [synced, synced, synced + Math.floor(random() * (file.size - synced)), file.size];
      fs.truncateSync(path, kept[Math.floor(random() * kept.length)]);
      if (random() < 0.3) fs.truncateSync(path, file.size);
    }
  }

  remove() {
    open.delete(this);
    // Moved first: a tool would make its record anew, and ends by itself once it cannot.
    fs.renameSync(this.root, `${this.root}.gone`);
    fs.rmSync(`${this.root}.gone`, { recursive: true, force: true, maxRetries: 5 });
  }
}
