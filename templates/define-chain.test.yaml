inputs: { agent: scribe, type: Writer, purpose: Keeps the minutes }
cases:
  - name: every step passes at once
    path: [define, docs, commit]

  - name: a step that fails once is tried again
    steps:
      define: [failed, completed]
      docs: [failed, completed]
      commit: [failed, completed]
    path: [define, define, docs, docs, commit, commit]

  - name: define keeps failing, so the run pauses
    steps: { define: failed }
    path: [define, define]
    end: paused

  - name: docs keeps failing, so the run pauses
    steps: { docs: failed }
    path: [define, docs, docs]
    end: paused

  - name: the commit message is refused twice, so the run pauses and no work is redone
    steps: { commit: failed }
    path: [define, docs, commit, commit]
    end: paused

  - name: a pre-commit hook refuses once, and the work goes back to docs
    steps: { commit: [rejected, completed] }
    path: [define, docs, commit, docs, commit]

  - name: a pre-commit hook keeps refusing, so the run pauses after 2 loops
    steps: { commit: rejected }
    path: [define, docs, commit, docs, commit, docs, commit]
    end: paused
