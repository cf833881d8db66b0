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

  - name: commit keeps failing, so the run pauses
    steps: { commit: failed }
    path: [define, docs, commit, commit]
    end: paused
