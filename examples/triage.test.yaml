inputs: { report: The export button does nothing }
cases:
  - name: a bug goes through fix-chain
    steps:
      classify: { data: { kind: bug, task: The click handler is missing } }
      repair/audit: [rejected, completed]
    path: [classify, repair/fix, repair/audit, repair/fix, repair/audit, repair/docs, repair/commit, reply]

  - name: a question is answered
    steps:
      classify: { data: { kind: question, task: "Where do exports go?" } }
    path: [classify, answer, reply]

  - name: an unclear report only gets a reply
    steps:
      classify: { data: { kind: unclear, task: Which page } }
    path: [classify, reply]

  - name: without a verdict, no branch is taken
    steps: { classify: failed }
    path: [classify, classify]
    end: paused
