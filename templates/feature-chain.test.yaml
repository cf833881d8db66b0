inputs: { task: Export as CSV, test: npm test }
cases:
  - name: the plan is built task by task
    steps:
      plan: &plan { result: 1. Write rows 2. Add the flag, data: { needed: true } }
      build: [&more { data: { done: false } }, &done { result: Both tasks are done, data: { done: true } }]
    path: [plan, approve, build, build, test, review, docs, commit]
    briefs: { build: 2. Add the flag, review: [2. Add the flag, Both tasks are done] }
    outputs: { needed: true, built: Both tasks are done }

  - name: without a test command, nobody is called to run it
    inputs: { test: "" }
    steps: { plan: *plan, build: *done }
    path: [plan, approve, build, review, docs, commit]

  - name: there is nothing to build, so the run ends
    steps: { plan: &nothing { result: It exists already, data: { needed: false } } }
    path: [plan]
    outputs: { needed: false, plan: It exists already }

  - name: a rejected plan goes back to the planner, with the comment
    steps:
      plan: *plan
      approve: [{ outcome: rejected, result: Leave out the flag }, completed]
      build: *done
    path: [plan, approve, plan, approve, build, test, review, docs, commit]
    briefs: { plan: Leave out the flag }

  - name: the second plan is to build nothing, and the user agrees
    steps: { plan: [*plan, *nothing], approve: [rejected, completed] }
    path: [plan, approve, plan, approve]

  - name: no plan is approved, so the run pauses after 3 loops
    steps: { plan: *plan, approve: rejected }
    path: [plan, approve, plan, approve, plan, approve, plan, approve]
    end: paused

  - name: the planner asks, and the reviewer hears the answer
    steps: { plan: [{ question: Commas or tabs?, answer: Tabs }, *plan], build: *done }
    path: [plan, plan, approve, build, test, review, docs, commit]
    briefs: { review: Tabs }

  - name: a step that fails once is tried again
    steps:
      plan: [failed, *plan]
      build: [failed, *done]
      test: [failed, completed]
      review: [failed, completed]
      docs: [failed, completed]
      commit: [failed, completed]
    path: [plan, plan, approve, build, build, test, test, review, review, docs, docs, commit, commit]

  - name: plan keeps failing, so the run pauses
    steps: { plan: failed }
    path: [plan, plan]
    end: paused

  - name: build keeps failing, so the run pauses
    steps: { plan: *plan, build: failed }
    path: [plan, approve, build, build]
    end: paused

  - name: build is never done, so the run pauses after 12 rounds
    steps: { plan: *plan, build: *more }
    end: paused
    reason: "12"

  - name: the tests keep failing, so the run pauses before any review
    steps: { plan: *plan, build: *done, test: failed }
    path: [plan, approve, build, test, test, test]
    end: paused

  - name: a person accepts the changed tests
    steps: { plan: *plan, build: *done, test: { referred: approved } }
    path: [plan, approve, build, test, review, docs, commit]

  - name: a person refuses the changed tests, and the agent learns why
    steps:
      plan: *plan
      build: *done
      test: [{ referred: rejected, answer: The old value is right }, completed]
    path: [plan, approve, build, test, test, review, docs, commit]
    briefs: { test: The old value is right }

  - name: review rejects once, and the work goes back to build
    steps: { plan: *plan, build: *done, review: [{ outcome: rejected, result: Quotes are lost }, completed] }
    path: [plan, approve, build, test, review, build, test, review, docs, commit]
    briefs: { build: Quotes are lost }

  - name: review never passes, so the run pauses after 2 loops
    steps: { plan: *plan, build: *done, review: rejected }
    path: [plan, approve, build, test, review, build, test, review, build, test, review]
    end: paused

  - name: review gives no verdict, so nothing goes back
    steps: { plan: *plan, build: *done, review: crashed }
    path: [plan, approve, build, test, review, review]
    end: paused

  - name: docs keeps changing code, so the run pauses
    steps: { plan: *plan, build: *done, docs: { changed: [src/export.js] } }
    path: [plan, approve, build, test, review, docs, docs]
    end: paused

  - name: the commit message is refused twice, so the run pauses and no work is redone
    steps: { plan: *plan, build: *done, commit: failed }
    path: [plan, approve, build, test, review, docs, commit, commit]
    end: paused

  - name: the test passes only in the working tree, and a person sends the work back, then accepts it
    steps: { plan: *plan, build: *done, commit: [{ referred: rejected }, { referred: approved }] }
    path: [plan, approve, build, test, review, docs, commit, build, test, review, docs, commit]

  - name: a pre-commit hook keeps refusing, so the run pauses after 2 loops
    steps: { plan: *plan, build: *done, commit: rejected }
    end: paused
