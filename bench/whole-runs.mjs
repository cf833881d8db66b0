// Whole runs, against the floor and the peers.
import { join } from "node:path";
import { median, ms, ROOT, row, sandbox, sideBySide, WFE } from "./measure.mjs";
import { installPeers } from "./peers.mjs";

const contender = (name) => join(ROOT, "bench/contenders", `${name}.cjs`);
const range = (count) => Array.from({ length: count }, (_, at) => at);
const chain = (count, work) => range(count).map((at) => `id: s${at}, ${at ? `depends_on: s${at - 1}, ` : ""}${work}`);
const fanOut = (count, work) => range(count).map((at) => `id: s${at}, ${work}`);
/** The time that a contender took by its own clock, which leaves out the start of Node and of its library. */
const own = ({ stdout, ...rest }) => ({ ...rest, ms: Number(stdout) });

export function commands() {
  const [box, peers] = [sandbox(), installPeers()];
  box.template("chain", chain(1000, 'run: "true"'));
  const theirs = box.write(
    "chain.lobster",
    `name: chain\nsteps:\n${range(1000)
      .map((at) => `  - { id: s${at}, run: "true" }\n`)
      .join("")}`,
  );
  const { wfe, floor, lobster } = sideBySide(5, {
    wfe: () => box.wfe(["run", "chain"]),
    floor: () => box.node([contender("floor"), join(box.root, "journal"), "1000", "true"]),
    lobster: () => box.node([join(peers, "node_modules/.bin/lobster"), "run", "--file", theirs]),
  });
  row("A chain of 1,000 `true` commands, to the floor", `${ms(wfe)}; floor ${ms(floor)}`, wfe / floor, { max: 1.6 });
  row("The same: times as fast as lobster", `lobster ${ms(lobster)}`, lobster / wfe, { min: 1 });
}

export function library() {
  const [box, peers] = [sandbox(), installPeers()];
  box.template("chain", chain(1000, "prompt_template: x"));
  let databases = 0;
  const { wfe, floor, langgraph } = sideBySide(5, {
    wfe: () => own(box.node([contender("library"), "chain"])),
    floor: () => own(box.node([contender("floor"), join(box.root, "journal"), "1000"])),
    langgraph: () => own(box.node([contender("langgraph"), peers, join(box.root, `${databases++}.db`), "1000"])),
  });
  const detail = `${ms(wfe)}; floor ${ms(floor)}; LangGraph.js ${ms(langgraph)}`;
  row("A chain of 1,000 idle steps through the library: times as fast as LangGraph.js", detail, langgraph / wfe, {
    min: 5,
  });
}

export function scale() {
  const box = sandbox();
  const drivers = [
    ["idle steps", "prompt_template: x", 3, () => own(box.watched([contender("library"), "t"]))],
    ["`true` commands", 'run: "true"', 1, () => box.watched([WFE, "run", "t"])],
  ];
  for (const [steps, work, rounds, drive] of drivers) {
    for (const [shape, make] of Object.entries({ chain, "fan-out": fanOut })) {
      const [small, large] = [1000, 10_000].map((count) => {
        box.template("t", make(count, work));
        const runs = range(count === 1000 ? 3 : rounds).map(drive);
        return { ms: median(runs.map((run) => run.ms)), megabytes: Math.max(...runs.map((run) => run.megabytes)) };
      });
      row(`A ${shape} of 10,000 ${steps}, to one of 1,000`, `${ms(large.ms)}; ${ms(small.ms)}`, large.ms / small.ms, {
        max: 12,
      });
      row("The same: peak memory", "", large.megabytes, { max: 250, unit: " MB" });
    }
  }
}

/** Three branches whose steps never line up, so an engine that waits for whole groups would take 16 s, not 10. */
export function uneven() {
  const box = sandbox();
  const branches = { a: [4, 1, 1, 3], b: [1, 4, 1, 1], c: [1, 1, 4, 2] };
  const steps = Object.entries(branches).flatMap(([name, seconds]) =>
    seconds.map((each, at) => `id: ${name}${at}, ${at ? `depends_on: ${name}${at - 1}, ` : ""}run: sleep ${each}`),
  );
  box.template("uneven", [...steps, "id: join, depends_on: [a3, b3, c3], run: sleep 1"]);
  const critical = 1000 * (1 + Math.max(...Object.values(branches).map((seconds) => seconds.reduce((a, b) => a + b))));
  const took = median(range(3).map(() => box.wfe(["run", "uneven"]).ms));
  row(
    "An uneven graph of sleeping steps, over its critical path",
    `${ms(took)}; ${ms(critical)}`,
    100 * (took / critical - 1),
    { max: 3, unit: "%" },
  );
}
