inputs: { serve: node server.js, test: npm run e2e }
cases:
  - name: if the test passes, no agent is called
    path: [start, test, stop]

  - name: the agent reads how the test failed
    steps:
      start: { result: "http://127.0.0.1:4000" }
      test: { exit_code: 1, result: /about gives 404 }
    path: [start, test, mend, stop]
    briefs: { mend: ["http://127.0.0.1:4000", /about gives 404] }

  - name: the server is stopped when the agent gives up
    steps: { test: failed, mend: failed }
    path: [start, test, mend, mend, mend, stop]
    end: failed

  - name: and when the run is cancelled
    steps: { test: cancelled }
    path: [start, test, stop]
    end: failed

  - name: and after a start that went wrong
    steps: { start: crashed }
    path: [start, stop]
    end: failed
