inputs: { source: notes/meeting.md }
cases:
  - name: every step passes at once
    path: [extract, link, index]

  - name: a step that fails once is tried again
    steps:
      extract: [failed, completed]
      link: [failed, completed]
      index: [failed, completed]
    path: [extract, extract, link, link, index, index]

  - name: extract keeps failing, so the run pauses
    steps: { extract: failed }
    path: [extract, extract]
    end: paused

  - name: link keeps failing, so the run pauses
    steps: { link: failed }
    path: [extract, link, link]
    end: paused

  - name: index keeps failing, so the run pauses
    steps: { index: failed }
    path: [extract, link, index, index]
    end: paused
