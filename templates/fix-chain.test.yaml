inputs: { task: The login test fails }
cases:
  - name: every step passes at once
    path: [fix, audit, docs, commit]

  - name: a step that fails once is tried again
    steps:
      fix: [failed, completed]
      audit: [failed, completed]
      docs: [failed, completed]
      commit: [failed, completed]
    path: [fix, fix, audit, audit, docs, docs, commit, commit]

  - name: fix keeps failing, so the run pauses
    steps: { fix: failed }
    path: [fix, fix, fix]
    end: paused

  - name: audit rejects once, and the work goes back to fix
    steps: { audit: [rejected, completed] }
    path: [fix, audit, fix, audit, docs, commit]

  - name: audit never passes, so the run pauses after 2 loops
    steps: { audit: rejected }
    path: [fix, audit, fix, audit, fix, audit]
    end: paused

  - name: audit gives no verdict, so nothing goes back
    steps: { audit: crashed }
    path: [fix, audit, audit]
    end: paused

  - name: docs keeps failing, so the run pauses
    steps: { docs: failed }
    path: [fix, audit, docs, docs]
    end: paused

  - name: the commit message is refused twice, so the run pauses and no work is redone
    steps: { commit: failed }
    path: [fix, audit, docs, commit, commit]
    end: paused

  - name: a pre-commit hook refuses once, and the work goes back to fix
    steps: { commit: [rejected, completed] }
    path: [fix, audit, docs, commit, fix, audit, docs, commit]

  - name: a pre-commit hook keeps refusing, so the run pauses after 2 loops
    steps: { commit: rejected }
    path: [fix, audit, docs, commit, fix, audit, docs, commit, fix, audit, docs, commit]
    end: paused

  - name: a person accepts the changed tests
    steps: { fix: { referred: approved } }
    path: [fix, audit, docs, commit]

  - name: a person refuses the changed tests, and the fixer learns why
    steps: { fix: [{ referred: rejected, answer: The old value is right }, completed] }
    path: [fix, fix, audit, docs, commit]
    briefs: { fix: The old value is right }

  - name: changed tests wait for a person
    steps: { fix: { referred: waiting } }
    path: [fix]
    end: paused

  - name: the test passes only in the working tree, and a person sends the work back, then accepts it
    steps: { commit: [{ referred: rejected }, { referred: approved }] }
    path: [fix, audit, docs, commit, fix, audit, docs, commit]

  - name: docs may change documents, but no code
    steps: { docs: [{ changed: [docs/conf.py] }, { changed: [README.md, docs/usage.rst] }] }
    path: [fix, audit, docs, docs, commit]
    briefs: { docs: docs/conf.py }
