#!/usr/bin/env node
// What `wfe` runs. Compiling our code takes Node longer than running it, and Node 20 has no compile cache of its own. So
// each command keeps the chunks that it used, with V8's bytecode for them, in one file. Without it, all is merely slower.
// This file is built by itself, and imports nothing of ours.
import {
  accessSync,
  constants,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { Script } from "node:vm";

/** The file names of the chunks carry a hash of their content, so a cache never holds stale code under a current name. */
declare const MAIN_CHUNK: string;

/** For each chunk, where its source and its bytecode lie behind the index. */
type Index = Record<string, [source: number, bytecode: number, end: number]>;

interface Chunk {
  source: string;
  script: Script;
  exports: unknown;
}

const [command = "", verb = ""] = process.argv.slice(2);
const cacheName = `${process.version}-${process.arch}-${command}${command === "session" ? `-${verb}` : ""}`;
const chunks = new Map<string, Chunk>();
/** Each `require` of one of Node's modules goes through all of its exports again. */
const foreign: Record<string, unknown> = {};
let isStale = false;

/** In the package; or, where that belongs to someone else, in the user's cache folder. */
function cacheFolder(): string {
  try {
    accessSync(__dirname, constants.W_OK);
    return `${__dirname}/cache`;
  } catch {
    return `${process.env.XDG_CACHE_HOME || `${process.env.HOME}/.cache`}/wfe`;
  }
}

function readCache(file: string): { index: Index; body: Buffer } | undefined {
  try {
    const bytes = readFileSync(file);
    const start = bytes.indexOf(10) + 1;
    const [main, size, index] = JSON.parse(bytes.toString("latin1", 0, start)) as [string, number, Index];
    return main === MAIN_CHUNK && size === bytes.length - start ? { index, body: bytes.subarray(start) } : undefined;
  } catch {
    return undefined;
  }
}

const folder = cacheFolder();
const cache = readCache(`${folder}/${cacheName}`);

/** V8 copies bytecode that does not start on a word. */
const aligned = (offset: number): number => Math.ceil(offset / 8) * 8;

function writeCache(): void {
  const [index, parts]: [Index, Buffer[]] = [{}, []];
  let size = 0;
  const add = (name: string, source: Buffer, bytecode: Buffer): void => {
    const start = aligned(size + source.length);
    index[name] = [start - source.length, start, start + bytecode.length];
    parts.push(Buffer.alloc(start - source.length - size), source, bytecode);
    size = start + bytecode.length;
  };
  for (const [name, { source, script }] of chunks) add(name, Buffer.from(source), script.createCachedData());
  for (const [name, [source, bytecode, end]] of Object.entries(cache?.index ?? {})) {
    if (cache && !chunks.has(name))
      add(name, cache.body.subarray(source, bytecode), cache.body.subarray(bytecode, end));
  }
  const head = JSON.stringify([MAIN_CHUNK, size, index]);
  const draft = `${folder}/${process.pid}.tmp`;
  try {
    mkdirSync(folder, { recursive: true });
    // Synced before it gets its name: V8 trusts bytecode, and would crash on what a power cut leaves.
    const descriptor = openSync(draft, "w", 0o644);
    writeFileSync(descriptor, Buffer.concat([Buffer.from(`${head.padEnd(aligned(head.length + 1) - 1)}\n`), ...parts]));
    fsyncSync(descriptor);
    renameSync(draft, `${folder}/${cacheName}`);
  } catch {
    if (existsSync(draft)) rmSync(draft);
  }
}

function load(id: string): unknown {
  if (!id.startsWith("./")) {
    foreign[id] ??= require(id);
    return foreign[id];
  }
  const known = chunks.get(id);
  if (known) return known.exports;
  const [filename, place] = [__dirname + id.slice(1), cache?.index[id]];
  const source =
    cache && place
      ? cache.body.toString("utf8", place[0], place[1])
      : `(function(exports,require,module,__filename,__dirname){${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData: place && cache?.body.subarray(place[1], place[2]) });
  isStale ||= !place || script.cachedDataRejected === true;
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
