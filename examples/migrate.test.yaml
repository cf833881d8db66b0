inputs: { old: assertEquals, new: assertEqual }
cases:
  - name: each file gets an agent, and its own tries
    inputs: { test: npm test }
    steps:
      find: { result: "a.js\nb.js" }
      migrate[1]: [failed, completed]
    path: [find, "migrate[0]", "migrate[1]", "migrate[1]", test, commit]

  - name: an agent that edits another's file is tried again
    steps:
      find: { result: a.js }
      migrate: [{ changed: [a.js, b.js] }, { changed: [a.js] }]
    path: [find, "migrate[0]", "migrate[0]", commit]

  - name: with no file and no test, only the commit step is left
    path: [find, commit]

  - name: a file that cannot be migrated pauses the run
    steps:
      find: { result: a.js }
      migrate: failed
    path: [find, "migrate[0]", "migrate[0]"]
    end: paused

  - name: nothing is committed while the tests fail
    inputs: { test: npm test }
    steps: { test: failed }
    path: [find, test]
    end: paused

  - name: a commit that keeps failing pauses the run
    steps: { commit: failed }
    path: [find, commit, commit]
    end: paused
