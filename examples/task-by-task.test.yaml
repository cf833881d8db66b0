inputs: { goal: Read the settings from a file, test: npm test }
cases:
  - name: each task has a round, and each round its own tries
    steps:
      plan: { data: { tasks: [Parse the file, Use the values] } }
      build: [failed, { data: { left: [Use the values] } }, failed, { data: { left: [] } }]
    path: [plan, build, build, build, build]
    briefs: { build: This is round 2. }
    outputs: { planned: [Parse the file, Use the values] }

  - name: a task that keeps failing pauses the run
    steps:
      plan: { data: { tasks: [Parse the file] } }
      build: failed
    path: [plan, build, build]
    end: paused

  - name: so does a list that never gets shorter
    steps:
      plan: { data: { tasks: [Parse the file] } }
      build: { result: Still at the parser, data: { left: [Parse the file] } }
    end: paused
    reason: Still at the parser
