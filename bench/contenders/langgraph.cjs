// The same chain in LangGraph.js with its SQLite checkpoints. `langgraph.cjs <peers' folder> <database> <steps>`
const { createRequire } = require("node:module");

const [peers, database, count] = process.argv.slice(2);
const peer = createRequire(`${peers}/`);
const { Annotation, END, START, StateGraph } = peer("@langchain/langgraph");
const { SqliteSaver } = peer("@langchain/langgraph-checkpoint-sqlite");

(async () => {
  const start = performance.now();
  const steps = Number(count);
  const graph = new StateGraph(Annotation.Root({ last: Annotation() }));
  for (let step = 0; step < steps; step++) {
    graph.addNode(`s${step}`, () => ({ last: step })).addEdge(step ? `s${step - 1}` : START, `s${step}`);
  }
  const chain = graph.addEdge(`s${steps - 1}`, END).compile({ checkpointer: SqliteSaver.fromConnString(database) });
  const { last } = await chain.invoke(
    { last: -1 },
    { configurable: { thread_id: "bench" }, recursionLimit: steps + 10 },
  );
  if (last !== steps - 1) throw new Error(`it stopped at step ${last}`);
  console.log(performance.now() - start);
})();
