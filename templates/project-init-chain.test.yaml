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

  - name: the commit message is refused twice, so the run pauses and no work is redone
    steps: { commit: failed }
    path: [create, moc, commit, commit]
    end: paused

  - name: a pre-commit hook refuses once, and the work goes back to moc
    steps: { commit: [rejected, completed] }
    path: [create, moc, commit, moc, commit]

  - name: a pre-commit hook keeps refusing, so the run pauses after 2 loops
    steps: { commit: rejected }
    path: [create, moc, commit, moc, commit, moc, commit]
    end: paused
