inputs: { feedback: Ask before deleting a file }
cases:
  - name: every step passes at once
    path: [record, digest, docs, commit]

  - name: a step that fails once is tried again
    steps:
      record: [failed, completed]
      digest: [failed, completed]
      docs: [failed, completed]
      commit: [failed, completed]
    path: [record, record, digest, digest, docs, docs, commit, commit]

  - name: record keeps failing, so the run pauses
    steps: { record: failed }
    path: [record, record]
    end: paused

  - name: digest keeps failing, so the run pauses
    steps: { digest: failed }
    path: [record, digest, digest]
    end: paused

  - name: docs keeps failing, so the run pauses
    steps: { docs: failed }
    path: [record, digest, docs, docs]
    end: paused

  - name: the commit message is refused twice, so the run pauses and no work is redone
    steps: { commit: failed }
    path: [record, digest, docs, commit, commit]
    end: paused

  - name: a pre-commit hook refuses once, and the work goes back to docs
    steps: { commit: [rejected, completed] }
    path: [record, digest, docs, commit, docs, commit]

  - name: a pre-commit hook keeps refusing, so the run pauses after 2 loops
    steps: { commit: rejected }
    path: [record, digest, docs, commit, docs, commit, docs, commit]
    end: paused
