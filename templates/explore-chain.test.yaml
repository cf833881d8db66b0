inputs: { topic: The cache }
cases:
  - name: every step passes at once
    path: [code, context, record]

  - name: a step that fails once is tried again
    steps:
      code: [failed, completed]
      context: [failed, completed]
      record: [failed, completed]
    path: [code, context, code, context, record, record]

  - name: code keeps failing, so the run pauses
    steps: { code: failed }
    path: [code, context, code]
    end: paused

  - name: context keeps failing, so the run pauses
    steps: { context: failed }
    path: [code, context, context]
    end: paused

  - name: record keeps failing, so the run pauses
    steps: { record: failed }
    path: [code, context, record, record]
    end: paused
