inputs: { task: Shorten the abstract }
cases:
  - name: every step passes at once
    path: [edit, compile, audit, export, commit]

  - name: a step that fails once is tried again
    steps:
      edit: [failed, completed]
      audit: [failed, completed]
      export: [failed, completed]
      commit: [failed, completed]
    path: [edit, edit, compile, audit, audit, export, export, commit, commit]

  - name: edit keeps failing, so the run pauses
    steps: { edit: failed }
    path: [edit, edit]
    end: paused

  - name: compile fails once, and the work goes back to edit
    steps: { compile: [failed, completed] }
    path: [edit, compile, edit, compile, audit, export, commit]

  - name: compile never passes, so the run pauses after 3 loops
    steps: { compile: failed }
    path: [edit, compile, edit, compile, edit, compile, edit, compile]
    end: paused

  - name: compile gives no verdict, so nothing goes back
    steps: { compile: crashed }
    path: [edit, compile]
    end: paused

  - name: audit rejects once, and the work goes back to edit
    steps: { audit: [rejected, completed] }
    path: [edit, compile, audit, edit, compile, audit, export, commit]

  - name: audit never passes, so the run pauses after 2 loops
    steps: { audit: rejected }
    path: [edit, compile, audit, edit, compile, audit, edit, compile, audit]
    end: paused

  - name: audit gives no verdict, so nothing goes back
    steps: { audit: crashed }
    path: [edit, compile, audit, audit]
    end: paused

  - name: export keeps failing, so the run pauses
    steps: { export: failed }
    path: [edit, compile, audit, export, export]
    end: paused

  - name: commit keeps failing, so the run pauses
    steps: { commit: failed }
    path: [edit, compile, audit, export, commit, commit]
    end: paused
