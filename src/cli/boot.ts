#!/usr/bin/env node
// The entry point of `wfe`: it loads the bundle's chunks. Compiling them takes Node longer than running them, and Node 20
// has no compile cache of its own. So each command keeps the chunks that it used, with V8's bytecode for them, in one
// cache file. Without that file the command is only slower. This file is built by itself, and imports nothing of ours.
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { Script } from "node:vm";

/** The file names of the chunks carry a hash of their content, so a cache never holds stale code under a current name. */
declare const MAIN_CHUNK: string;

/** For each chunk, the offsets of its source and its bytecode in the cache file's body. */
type CacheOffsetsByChunk = Record<string, [source: number, bytecode: number, end: number]>;

interface LoadedChunk {
  source: string;
  script: Script;
  exports: unknown;
}

/** The commands that drive a local run. */
const DRIVERS = ["run", "resume", "work", "await-turn", "clean-up"];
const SERVERS = ["worker", "mcp", "ui"];
/** A larger chunk, such as the encoding detector, would slow every later call of a command that needed it once. */
const MAX_CACHED_CHUNK = 450_000;
const MAX_PRELOADED_CHUNK = 50_000;

const [command = "", verb = ""] = process.argv.slice(2);
const cacheName = `${process.version}-${process.arch}-${command}${command === "session" ? `-${verb}` : ""}`;
const chunks = new Map<string, LoadedChunk>();
/** Modules from outside the bundle. Node's own `require` walks all the exports of a built-in module at every call. */
const externals: Record<string, unknown> = {};
let isStale = false;

// Node forks to start a program, and a fork takes longer the more memory the parent has. A driver mostly waits, so it does
// without V8's optimising compiler, and keeps V8's space for new objects small.
// The flags are set first because V8 refuses bytecode that was made under other flags.
if (DRIVERS.includes(command))
  (require("node:v8") as typeof import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1 --no-opt");

/**
 * A long-lived command takes hold of all its code now, because an upgrade of the package may delete the files while it
 * runs. It reads the small chunks, and keeps the few large ones open.
 */
const preloaded = new Map<string, Buffer | number>();
if (DRIVERS.includes(command) || SERVERS.includes(command)) {
  for (const name of readdirSync(__dirname).filter((each) => each.endsWith(".js"))) {
    const file = `${__dirname}/${name}`;
    preloaded.set(`./${name}`, statSync(file).size > MAX_PRELOADED_CHUNK ? openSync(file, "r") : readFileSync(file));
  }
}

function readChunk(id: string): string {
  const held = preloaded.get(id) ?? __dirname + id.slice(1);
  return Buffer.isBuffer(held) ? held.toString() : readFileSync(held, "utf8");
}

/** In the package; or, where the package belongs to someone else, in the user's cache folder. */
function cacheFolder(): string {
  try {
    accessSync(__dirname, constants.W_OK);
    return `${__dirname}/cache`;
  } catch {
    return `${process.env.XDG_CACHE_HOME || `${process.env.HOME}/.cache`}/wfe`;
  }
}

/**
 * V8 does not check bytecode, and crashes if it is damaged. So the file holds its content twice, and is used only if the
 * halves are equal. Comparing is native and quick; a checksum would need a slow loop, or a module that is slow to load.
 */
function readCache(file: string): { index: CacheOffsetsByChunk; body: Buffer } | undefined {
  try {
    const bytes = readFileSync(file);
    const [start, half] = [bytes.indexOf(10) + 1, bytes.length / 2];
    const [main, size, index] = JSON.parse(bytes.toString("latin1", 0, start)) as [string, number, CacheOffsetsByChunk];
    const isUsable = main === MAIN_CHUNK && start + size === half && bytes.compare(bytes, 0, half, half) === 0;
    return isUsable ? { index, body: bytes.subarray(start) } : undefined;
  } catch {
    return undefined;
  }
}

const folder = cacheFolder();
const cache = readCache(`${folder}/${cacheName}`);

/** V8 copies bytecode that does not start at a multiple of 8 bytes. */
const aligned = (offset: number): number => Math.ceil(offset / 8) * 8;

function writeCache(): void {
  const [index, parts]: [CacheOffsetsByChunk, Buffer[]] = [{}, []];
  let size = 0;
  const add = (name: string, source: Buffer, bytecode: Buffer): void => {
    const start = aligned(size + source.length);
    index[name] = [start - source.length, start, start + bytecode.length];
    parts.push(Buffer.alloc(start - source.length - size), source, bytecode);
    size = start + bytecode.length;
  };
  for (const [name, { source, script }] of chunks) {
    if (source.length <= MAX_CACHED_CHUNK) add(name, Buffer.from(source), script.createCachedData());
  }
  for (const [name, [source, bytecode, end]] of Object.entries(cache?.index ?? {})) {
    if (cache && !chunks.has(name))
      add(name, cache.body.subarray(source, bytecode), cache.body.subarray(bytecode, end));
  }
  const header = JSON.stringify([MAIN_CHUNK, size, index]);
  const content = [Buffer.from(`${header.padEnd(aligned(header.length + 1) - 1)}\n`), ...parts];
  const temporary = `${folder}/${process.pid}.tmp`;
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(temporary, Buffer.concat([...content, ...content]), { mode: 0o644 });
    renameSync(temporary, `${folder}/${cacheName}`);
  } catch {
    if (existsSync(temporary)) rmSync(temporary);
  }
}

/** The `require` of the bundle's chunks, which loads them through the bytecode cache. Other modules go to Node's own. */
function load(id: string): unknown {
  if (!id.startsWith("./")) {
    externals[id] ??= require(id);
    return externals[id];
  }
  const loaded = chunks.get(id);
  if (loaded) return loaded.exports;
  const [filename, offsets] = [__dirname + id.slice(1), cache?.index[id]];
  const source =
    cache && offsets
      ? cache.body.toString("utf8", offsets[0], offsets[1])
      : `(function(exports,require,module,__filename,__dirname){${readChunk(id)}\n})`;
  const script = new Script(source, { filename, cachedData: offsets && cache?.body.subarray(offsets[1], offsets[2]) });
  isStale ||= offsets ? script.cachedDataRejected === true : source.length <= MAX_CACHED_CHUNK;
  const chunk = { source, script, exports: {}, paths: module.paths };
  chunks.set(id, chunk);
  script.runInThisContext()(chunk.exports, load, chunk, filename, __dirname);
  return chunk.exports;
}
load.resolve = require.resolve;

// A call that was mistyped or only asked for help has not run the code that is worth keeping.
process.on("exit", (status) => {
  if (isStale && status !== 2 && verb !== "--help" && /^[a-z]+$/.test(command) && /^[\w.-]+$/.test(cacheName))
    writeCache();
});
load(`./${MAIN_CHUNK}`);
