cases:
  - name: without a commit, no agent is called
    path: [commits]

  - name: if the manual is right, nothing is corrected
    steps:
      commits: { result: Rename a variable }
      compare: { data: { pages: [] } }
    path: [commits, compare]
    outputs: { pages: [] }

  - name: a stale page is corrected
    steps:
      commits: { result: Rename the flag }
      compare: { data: { pages: [docs/cli.md] } }
      correct: { changed: [docs/cli.md] }
    path: [commits, compare, correct]
    outputs: { pages: [docs/cli.md] }
