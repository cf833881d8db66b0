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

  - name: the commit message is refused twice, so the run pauses and no work is redone
    steps: { commit: failed }
    path: [edit, compile, audit, export, commit, commit]
    end: paused

  - name: a pre-commit hook refuses once, and the work goes back to edit
    steps: { commit: [rejected, completed] }
    path: [edit, compile, audit, export, commit, edit, compile, audit, export, commit]

  - name: a pre-commit hook keeps refusing, so the run pauses after 2 loops
    steps: { commit: rejected }
    path:
      [edit, compile, audit, export, commit, edit, compile, audit, export, commit, edit, compile, audit, export, commit]
    end: paused
