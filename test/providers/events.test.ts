import fc from "fast-check";
import { expect, test } from "vitest";
import { eventReader, TextTail } from "../../src/providers/agent-output.ts";
import { ClaudeTurnTracker } from "../../src/providers/claude/event-stream-reader.ts";
import { ClaudeInput } from "../../src/providers/claude/input-stream.ts";
import { CodexTurnTracker } from "../../src/providers/codex/event-stream-reader.ts";

function read(chunks, maxLength) {
  const heard = [];
  const listener = {
    event: (event) => heard.push(event),
    nonJsonLine: (line) => heard.push(line),
    oversizedLine: () => heard.push("oversized"),
  };
  const reader = eventReader(listener, maxLength);
  for (const chunk of chunks) reader.write(chunk);
  reader.end();
  return heard;
}

test("noise, an overlong line and a missing last newline cost no other event", () => {
  const text = `warning\n{"a":1}\r\n\n{"cut":\n{"long":"${"x".repeat(50)}"}\n{"b":2}`;
  expect(read([text], 20)).toEqual(["warning", { a: 1 }, '{"cut":', "oversized", { b: 2 }]);
});

test("where the chunks are cut changes nothing", () => {
  const chunk = fc.string({ unit: fc.constantFrom("\n", "{", "}", '"a":1', "中", "{}") });
  const property = fc.property(fc.array(chunk), (chunks) => {
    expect(read(chunks, 12)).toEqual(read([chunks.join("")], 12));
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
});

test("the kept end of an answer is whole, wherever its pieces were cut", () => {
  const property = fc.property(
    fc.string({ unit: fc.constantFrom("a", "中", "😀"), maxLength: 60, size: "max" }),
    fc.integer({ min: 1, max: 30 }),
    (text, size) => {
      const tail = new TextTail(16);
      for (let at = 0; at < text.length; at += size) tail.add(text.slice(at, at + size));
      expect(Buffer.from(tail.text()).subarray(-16)).toEqual(Buffer.from(text).subarray(-16));
      expect(tail.isTruncated).toBe(tail.text() !== text);
    },
  );
  fc.assert(property, { seed: 7, numRuns: 500 });
});

const control = { answered() {}, working() {}, terminate() {} };
const call = {
  env: {},
  access: "read",
  allow: [],
  dirs: [],
  cwd: "/p",
  runFolder: "/r",
  language: "en",
  log() {},
  logToolUse() {},
  note() {},
  onUserMessage() {},
  signal: new AbortController().signal,
};

/** Events with the real keys and names, in any order and with values of any type. */
function eventsFrom(types, keys, names) {
  const leaf = fc.oneof(
    fc.constantFrom(...names.split(" "), null, true, false, 429, -1),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const object = (value) => fc.dictionary(fc.constantFrom(...keys.split(" ")), value, { maxKeys: 8, size: "max" });
  const nest = (inner) => fc.oneof(leaf, object(inner), fc.array(object(inner), { maxLength: 2 }));
  const event = fc.tuple(fc.constantFrom(...types.split(" ")), object(nest(nest(leaf))));
  return fc.array(
    event.map(([type, fields]) => ({ ...fields, type })),
    { maxLength: 6 },
  );
}

test.each([
  [
    ClaudeTurnTracker,
    "assistant user result system rate_limit_event",
    "type subtype message content text name input is_error result errors error attempt tools permission_denials tool_name tool_input structured_output total_cost_usd api_error_status rate_limit_info",
    "text tool_use Bash Write init api_retry success authentication_failed",
  ],
  [
    CodexTurnTracker,
    "thread.started item.started item.completed error turn.completed turn.failed",
    "type item text command changes path error message status thread_id",
    "agent_message command_execution file_change error failed",
  ],
])("no stream without a report breaks its reader or completes a step (%#)", (Turn, types, keys, names) => {
  const property = fc.property(eventsFrom(types, keys, names), (events) => {
    const turn = new Turn(call, control, new ClaudeInput(call, "Do it."));
    for (const event of events) turn.event(event);
    expect([undefined, "crashed", "unavailable"]).toContain(turn.attemptResult()?.end);
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

const result = (fields) => ({ type: "result", subtype: "success", is_error: false, ...fields });
const early = result({ structured_output: { outcome: "completed", summary: "early" } });

test.each([
  [
    "the later of two reports counts",
    [early, result({ structured_output: { outcome: "rejected", summary: "" } })],
    "rejected",
  ],
  ["a later result without a report leaves it standing", [early, result({ result: "Noted." })], "completed"],
  ["a result after which the agent works on and dies completes nothing", [early, { type: "assistant" }], undefined],
  ["a report in a result that is an error completes nothing", [{ ...early, is_error: true }], "crashed"],
])("from Claude, %s", (_, events, outcome) => {
  const turn = new ClaudeTurnTracker(call, control, new ClaudeInput(call, "Do it."));
  for (const event of events) turn.event(event);
  expect(turn.attemptResult()?.end).toBe(outcome);
});

test("Codex, which would wait for the network for ever, is given up as unavailable", () => {
  let terminated = 0;
  const turn = new CodexTurnTracker(call, { ...control, terminate: () => terminated++ });
  const wait = {
    type: "error",
    message: "Reconnecting... waiting for network (Connection failed: error sending request)",
  };
  turn.event(wait);
  expect(turn.attemptResult()).toBeUndefined();
  for (const event of [wait, wait]) turn.event(event);
  expect([turn.attemptResult().end, terminated]).toEqual(["unavailable", 1]);
});
