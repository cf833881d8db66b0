// Scripted stand-ins for Gemini's API and OpenAI's chat completions, on 127.0.0.1.
// `turns` are played in the order of the requests that offer tools, and the last repeats:
//   { text } | { call: { name, args } } | { status, message }
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** What every answer is said to have used. `input` includes `cached`. */
export const USAGE = { input: 1000, cached: 400, output: 100 };

/** For the requests that an agent makes on the side: a title, a choice of model, who speaks next. */
const ASIDE = {
  text: '{"next_speaker":"user","reasoning":"x","complexity_score":1,"complexity_reasoning":"x","model_choice":"flash"}',
};

/** Agents that repeat a failed request would otherwise wait for minutes. */
const RETRY_AT_ONCE = new Map([
  ["retry-after-ms", "1"],
  ["retry-after", "0.001"],
]);

const sendJson = (res, status, body) =>
  res.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

const sendEvents = (res, events) =>
  res.writeHead(200, { "content-type": "text/event-stream" }).end(events.map((data) => `data: ${data}\n\n`).join(""));

function answerAsGemini(res, { url }, { text, call }) {
  if (url.includes("countTokens")) return sendJson(res, 200, { totalTokens: 10 });
  const answer = {
    candidates: [
      { content: { role: "model", parts: [call ? { functionCall: call } : { text }] }, finishReason: "STOP" },
    ],
    usageMetadata: {
      promptTokenCount: USAGE.input,
      cachedContentTokenCount: USAGE.cached,
      candidatesTokenCount: USAGE.output,
      totalTokenCount: USAGE.input + USAGE.output,
    },
  };
  return url.includes("stream") ? sendEvents(res, [JSON.stringify(answer)]) : sendJson(res, 200, answer);
}

function answerAsOpenai(res, { body, serial }, { text, call }) {
  const used = call && { name: call.name, arguments: JSON.stringify(call.args) };
  const message = used
    ? { role: "assistant", tool_calls: [{ index: 0, id: `call_${serial}`, type: "function", function: used }] }
    : { role: "assistant", content: text };
  const finish_reason = call ? "tool_calls" : "stop";
  const head = { id: `answer_${serial}`, created: 1, model: body.model };
  const usage = {
    prompt_tokens: USAGE.input,
    prompt_tokens_details: { cached_tokens: USAGE.cached },
    completion_tokens: USAGE.output,
    total_tokens: USAGE.input + USAGE.output,
  };
  if (!body.stream) return sendJson(res, 200, { ...head, choices: [{ index: 0, message, finish_reason }], usage });
  const chunks = [
    { choices: [{ index: 0, delta: message }] },
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ];
  return sendEvents(res, [...chunks.map((chunk) => JSON.stringify({ ...head, ...chunk })), "[DONE]"]);
}

/** Gives `{ url, requests, close }`. `requests` are those that played a turn, each with its `model` and `body`. */
export async function startModel(turns) {
  const requests = [];
  let serial = 0;
  async function handle(req, res) {
    const body = await json(req);
    const geminiModel = /\/models\/([^:]+):/.exec(req.url)?.[1];
    const request = { url: req.url, body, model: geminiModel ?? body.model, serial: ++serial };
    const turn = body.tools?.length ? turns[Math.min(requests.push(request), turns.length) - 1] : ASIDE;
    if (turn.status)
      return sendJson(res.setHeaders(RETRY_AT_ONCE), turn.status, {
        error: { code: turn.status, message: turn.message },
      });
    return (geminiModel ? answerAsGemini : answerAsOpenai)(res, request, turn);
  }
  // A client may be killed in the middle of its request.
  const server = createServer((req, res) => handle(req, res).catch(() => res.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
