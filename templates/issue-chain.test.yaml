inputs: { issue: "12" }
cases:
  - name: from the issue to the pull request
    steps:
      issue: &issue { data: { url: https://github.com/acme/app/issues/12, quote: "issue> It drops a row" } }
      proposal: &proposal { data: { text: Push 1 commit?, push: { remote: origin, refspec: "1a2b3c4:refs/heads/x" } } }
      pull_request: { result: https://github.com/acme/app/pull/13 }
    path: [issue, base, fix/fix, fix/audit, fix/docs, fix/commit, proposal, approve, push, pull_request]
    briefs: { fix/fix: "issue> It drops a row", fix/audit: "issue> It drops a row" }
    outputs: { pull_request: https://github.com/acme/app/pull/13, not_opened: "" }

  - name: the issue cannot be read, so no agent is called
    steps: { issue: failed }
    path: [issue]
    end: failed

  - name: the user's own commits would be published, so no agent is called
    steps: { issue: *issue, base: failed }
    path: [issue, base]
    end: failed

  - name: no commit was made, so nothing is asked or published
    steps: { issue: *issue, proposal: &nothing { data: { not_opened: Nothing was committed } } }
    path: [issue, base, fix/fix, fix/audit, fix/docs, fix/commit, proposal]
    outputs: { pull_request: "", not_opened: Nothing was committed }

  - name: a rejection sends the work back, with the comment
    steps:
      issue: *issue
      proposal: *proposal
      approve: [{ outcome: rejected, result: Keep the old name }, completed]
    briefs: { fix/fix: Keep the old name }

  - name: after a rework, an agent words the pull request for the whole fix
    run: { changed: [app.js], diff: +the whole fix }
    steps:
      issue: *issue
      proposal: *proposal
      approve: [{ outcome: rejected, result: Add a comment too }, completed]
    briefs: { describe: +the whole fix }

  - name: nobody words it, so the run pauses
    run: { changed: [app.js] }
    steps: { issue: *issue, proposal: *proposal, approve: rejected, describe: failed }
    end: paused

  - name: the rework takes the fix back, so nothing is published
    steps: { issue: *issue, proposal: [*proposal, *nothing], approve: rejected }
    path:
      [
        issue,
        base,
        fix/fix,
        fix/audit,
        fix/docs,
        fix/commit,
        proposal,
        approve,
        fix/fix,
        fix/audit,
        fix/docs,
        fix/commit,
        proposal,
      ]

  - name: it is never approved, so the run pauses after 2 loops
    steps: { issue: *issue, proposal: *proposal, approve: rejected }
    end: paused

  - name: the remote is out of reach, so the run pauses before the approval
    steps: { issue: *issue, proposal: failed }
    path: [issue, base, fix/fix, fix/audit, fix/docs, fix/commit, proposal]
    end: paused

  - name: the push is refused, so the run pauses and opens nothing
    steps: { issue: *issue, proposal: *proposal, push: failed }
    path: [issue, base, fix/fix, fix/audit, fix/docs, fix/commit, proposal, approve, push]
    end: paused

  - name: GitHub refuses the pull request, so the run pauses
    steps: { issue: *issue, proposal: *proposal, pull_request: failed }
    end: paused
