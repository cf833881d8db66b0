#!/usr/bin/env node
import { randomUUID } from "node:crypto";
// A scripted stand-in for the Anthropic Messages API. No dependencies; binds 127.0.0.1 only.
//
//   node mock-anthropic.mjs rules.json [--port N] [--log requests.jsonl]   (prints its URL)
//   import { startMock } from './mock-anthropic.mjs'
//   const mock = await startMock({ rules, log });   // mock.url, mock.requests, mock.close()
//
// rules.json (re-read on every request) is an array; the first rule that matches answers:
//   { "prompt": "regex",   the latest user text matching it anchors the script (tool results are not searched)
//     "system": "regex", "model": "regex", "hasTool": "Name",      further conditions, all optional
//     "times": 2,          answer at most this many requests, then let later rules answer
//     "turns": [ turn, ... ] }
// The turn played is the number of assistant messages after the anchor (the last turn repeats), so
// scripts are stateless and survive parallel agents, retries and --resume.
//   turn = { "text": "...", "tools": [{ "name": "Bash", "input": {...} }],
//            "stopReason": "...", "usage": {...}, "delayMs": 0 }
//        | { "status": 429, "error": { "type": "...", "message": "..." }, "headers": {...} }
//        | { "hang": true }     never answer
//        | (body) => turn       worked out from the request; a promise holds the answer back
import { appendFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll("-", "").slice(0, 24)}`;
const matches = (pattern, text) => pattern === undefined || new RegExp(pattern, "s").test(text);

export function textOf(content = "") {
  if (typeof content === "string") return content;
  return content
    .filter((block) => block.type === "text")
    .map((block) => block.text)
    .join("\n");
}

function pickTurn(rules, body, uses) {
  for (const [index, rule] of rules.entries()) {
    if (!matches(rule.system, textOf(body.system)) || !matches(rule.model, body.model)) continue;
    if (rule.hasTool && !body.tools?.some((tool) => tool.name === rule.hasTool)) continue;
    if ((uses[index] ?? 0) >= (rule.times ?? Infinity)) continue;
    const anchor =
      rule.prompt === undefined
        ? 0
        : body.messages.findLastIndex((m) => m.role === "user" && matches(rule.prompt, textOf(m.content)));
    if (anchor < 0) continue;
    uses[index] = (uses[index] ?? 0) + 1;
    const step = body.messages.slice(anchor).filter((m) => m.role === "assistant").length;
    const turn = rule.turns[Math.min(step, rule.turns.length - 1)];
    return { rule: index, step, turn: typeof turn === "function" ? turn(body) : turn };
  }
  return { rule: null, step: 0, turn: { text: "mock: no rule matched" } };
}

function buildMessage(turn, model) {
  const tools = (turn.tools ?? []).map(({ name, input = {} }) => ({
    type: "tool_use",
    id: newId("toolu"),
    name,
    input,
  }));
  return {
    id: newId("msg"),
    type: "message",
    role: "assistant",
    model,
    content: [...(turn.text === undefined ? [] : [{ type: "text", text: turn.text }]), ...tools],
    stop_reason: turn.stopReason ?? (tools.length ? "tool_use" : "end_turn"),
    stop_sequence: null,
    usage: { input_tokens: 1000, output_tokens: 100, ...turn.usage },
  };
}

function sendJson(res, status, value, headers) {
  res.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
}

function sendStream(res, message) {
  const emit = (type, data) => res.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  res.writeHead(200, { "content-type": "text/event-stream" });
  emit("message_start", {
    message: { ...message, content: [], stop_reason: null, usage: { ...message.usage, output_tokens: 0 } },
  });
  message.content.forEach((block, index) => {
    const isText = block.type === "text";
    emit("content_block_start", { index, content_block: isText ? { ...block, text: "" } : { ...block, input: {} } });
    emit("content_block_delta", {
      index,
      delta: isText
        ? { type: "text_delta", text: block.text }
        : { type: "input_json_delta", partial_json: JSON.stringify(block.input) },
    });
    emit("content_block_stop", { index });
  });
  emit("message_delta", {
    delta: { stop_reason: message.stop_reason, stop_sequence: null },
    usage: { output_tokens: message.usage.output_tokens },
  });
  emit("message_stop", {});
  res.end();
}

/** rules: an array, or the path of a JSON file. log: optional JSONL path. */
export async function startMock({ rules, log, port = 0 }) {
  const requests = [];
  const uses = [];

  async function handle(req, res) {
    const chunks = [];
    for await (const chunk of req) chunks.push(chunk);
    const body = chunks.length ? JSON.parse(Buffer.concat(chunks).toString()) : undefined;
    const path = req.url.split("?")[0];
    const picked =
      req.method === "POST" && path === "/v1/messages"
        ? pickTurn(typeof rules === "string" ? JSON.parse(readFileSync(rules, "utf8")) : rules, body, uses)
        : undefined;
    const { authorization, "x-api-key": apiKey, ...headers } = req.headers; // keys stay out of the log
    const entry = {
      at: Date.now(),
      method: req.method,
      url: req.url,
      rule: picked?.rule,
      step: picked?.step,
      headers,
      body,
    };
    requests.push(entry);
    if (log) appendFileSync(log, `${JSON.stringify(entry)}\n`);

    if (path === "/v1/messages/count_tokens") return sendJson(res, 200, { input_tokens: 1000 });
    if (!picked) return sendJson(res, 404, { type: "error", error: { type: "not_found_error", message: path } });
    const turn = await picked.turn;
    if (turn.hang) return;
    if (turn.delayMs) await sleep(turn.delayMs);
    if (turn.status)
      return sendJson(
        res,
        turn.status,
        { type: "error", error: turn.error ?? { type: "api_error", message: "mock error" } },
        turn.headers,
      );
    const message = buildMessage(turn, body.model);
    return body.stream ? sendStream(res, message) : sendJson(res, 200, message);
  }

  const server = createServer((req, res) =>
    handle(req, res).catch((error) => {
      if (res.headersSent) res.destroy();
      else
        sendJson(res, 400, {
          type: "error",
          error: { type: "invalid_request_error", message: `mock: ${error.message}` },
        });
    }),
  );
  // Closing an idle connection would race the client's next request, which it is told not to retry.
  server.keepAliveTimeout = 0;
  await new Promise((resolve, reject) => server.once("error", reject).listen(port, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () =>
      new Promise((resolve) => {
        server.close(resolve);
        server.closeAllConnections();
      }),
  };
}

if (process.argv[1] && import.meta.url === pathToFileURL(process.argv[1]).href) {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { port: { type: "string" }, log: { type: "string" } },
  });
  if (positionals.length !== 1) {
    console.error("usage: mock-anthropic.mjs rules.json [--port N] [--log requests.jsonl]");
    process.exit(2);
  }
  console.log((await startMock({ rules: positionals[0], log: values.log, port: Number(values.port ?? 0) })).url);
}
