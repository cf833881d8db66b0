inputs: { task: Make the search case-insensitive, test: npm test }
cases:
  - name: the judge reads every diff
    steps:
      try[0]: { diff: +toLowerCase }
      try[2]: { diff: +localeCompare }
      judge: { data: { pick: 2 } }
    path: ["try[0]", "try[1]", "try[2]", judge, take]
    briefs: { judge: [+toLowerCase, +localeCompare] }

  - name: a try that keeps failing does not hold up the others
    steps:
      try[1]: failed
      judge: { data: { pick: 0 } }
    path: ["try[0]", "try[1]", "try[2]", "try[1]", judge, take]
    briefs: { judge: "Try 1. Its report: none" }

  - name: if none will do, the run pauses and nothing is taken
    steps: { judge: failed }
    path: ["try[0]", "try[1]", "try[2]", judge, judge]
    end: paused

  - name: a pick that cannot be merged goes back to the judge once
    steps:
      judge: { data: { pick: 0 } }
      take: failed
    path: ["try[0]", "try[1]", "try[2]", judge, take, judge, take]
    end: paused
