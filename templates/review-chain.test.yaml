cases:
  - name: every step passes at once
    path: [scope, correctness, security, design, fix, recheck, commit]

  - name: a step that fails once is tried again
    steps:
      correctness: [failed, completed]
      security: [failed, completed]
      design: [failed, completed]
      fix: [failed, completed]
      recheck: [failed, completed]
      commit: [failed, completed]
    path:
      [scope, correctness, security, design, correctness, security, design, fix, fix, recheck, recheck, commit, commit]

  - name: correctness keeps failing, so the run pauses
    steps: { correctness: failed }
    path: [scope, correctness, security, design, correctness]
    end: paused

  - name: security keeps failing, so the run pauses
    steps: { security: failed }
    path: [scope, correctness, security, design, security]
    end: paused

  - name: design keeps failing, so the run pauses
    steps: { design: failed }
    path: [scope, correctness, security, design, design]
    end: paused

  - name: fix keeps failing, so the run pauses
    steps: { fix: failed }
    path: [scope, correctness, security, design, fix, fix]
    end: paused

  - name: recheck rejects once, and the work goes back to fix
    steps: { recheck: [rejected, completed] }
    path: [scope, correctness, security, design, fix, recheck, fix, recheck, commit]

  - name: recheck never passes, so the run pauses after 2 loops
    steps: { recheck: rejected }
    path: [scope, correctness, security, design, fix, recheck, fix, recheck, fix, recheck]
    end: paused

  - name: recheck gives no verdict, so nothing goes back
    steps: { recheck: crashed }
    path: [scope, correctness, security, design, fix, recheck, recheck]
    end: paused

  - name: the commit message is refused twice, so the run pauses and no work is redone
    steps: { commit: failed }
    path: [scope, correctness, security, design, fix, recheck, commit, commit]
    end: paused

  - name: a pre-commit hook refuses once, and the work goes back to fix
    steps: { commit: [rejected, completed] }
    path: [scope, correctness, security, design, fix, recheck, commit, fix, recheck, commit]

  - name: a pre-commit hook keeps refusing, so the run pauses after 2 loops
    steps: { commit: rejected }
    path: [scope, correctness, security, design, fix, recheck, commit, fix, recheck, commit, fix, recheck, commit]
    end: paused

  - name: a person accepts the changed tests
    steps: { fix: { referred: approved } }
    path: [scope, correctness, security, design, fix, recheck, commit]

  - name: a person refuses the changed tests, and the fixer learns why
    steps: { fix: [{ referred: rejected, answer: The old value is right }, completed] }
    path: [scope, correctness, security, design, fix, fix, recheck, commit]
    briefs: { fix: The old value is right }

  - name: changed tests wait for a person
    steps: { fix: { referred: waiting } }
    path: [scope, correctness, security, design, fix]
    end: paused

  - name: the test passes only in the working tree, and a person sends the work back, then accepts it
    steps: { commit: [{ referred: rejected }, { referred: approved }] }
    path: [scope, correctness, security, design, fix, recheck, commit, fix, recheck, commit]

  - name: the reviewers get the scope as the engine has resolved it
    steps: { scope: { result: "Under review: the commit 1a2b3c4" } }
    briefs: { correctness: the commit 1a2b3c4, security: the commit 1a2b3c4, design: the commit 1a2b3c4 }

  - name: the reviewers get the scope as it was typed too
    inputs: { scope: the login flow }
    briefs: { correctness: the login flow, security: the login flow, design: the login flow }

  - name: git fails on the scope, which ends the run before any agent
    steps: { scope: failed }
    path: [scope]
    end: failed

  - name: fix=false only reviews, and gives the findings
    inputs: { fix: "false" }
    steps: { security: { result: An injection } }
    path: [scope, correctness, security, design, findings]
    outputs: { security: An injection, fixes: "", commit: "" }
