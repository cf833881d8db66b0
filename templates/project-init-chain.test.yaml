inputs: { name: Garden }
cases:
  - name: every step passes at once
    path: [create, moc, commit]

  - name: a step that fails once is tried again
    steps:
      create: [failed, completed]
      moc: [failed, completed]
      commit: [failed, completed]
    path: [create, create, moc, moc, commit, commit]

  - name: create keeps failing, so the run pauses
    steps: { create: failed }
    path: [create, create]
    end: paused

  - name: moc keeps failing, so the run pauses
    steps: { moc: failed }
    path: [create, moc, moc]
    end: paused

  - name: commit keeps failing, so the run pauses
    steps: { commit: failed }
    path: [create, moc, commit, commit]
    end: paused
