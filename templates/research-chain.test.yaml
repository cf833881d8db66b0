inputs: { topic: Message queues }
cases:
  - name: every step passes at once
    path: [sources, practice, alternatives, archive]

  - name: a step that fails once is tried again
    steps:
      sources: [failed, completed]
      practice: [failed, completed]
      alternatives: [failed, completed]
      archive: [failed, completed]
    path: [sources, practice, alternatives, sources, practice, alternatives, archive, archive]

  - name: sources keeps failing, so the run pauses
    steps: { sources: failed }
    path: [sources, practice, alternatives, sources]
    end: paused

  - name: practice keeps failing, so the run pauses
    steps: { practice: failed }
    path: [sources, practice, alternatives, practice]
    end: paused

  - name: alternatives keeps failing, so the run pauses
    steps: { alternatives: failed }
    path: [sources, practice, alternatives, alternatives]
    end: paused

  - name: archive keeps failing, so the run pauses
    steps: { archive: failed }
    path: [sources, practice, alternatives, archive, archive]
    end: paused
