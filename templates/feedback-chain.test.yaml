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

  - name: commit keeps failing, so the run pauses
    steps: { commit: failed }
    path: [record, digest, docs, commit, commit]
    end: paused
