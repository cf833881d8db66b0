inputs: { tag: v1.2.0, test: npm test }
cases:
  - name: a refusal goes back to the writer, and the tag follows the approval
    steps:
      approval: [{ outcome: rejected, result: Mention the new flag }, completed]
    path: [check, test, notes, approval, notes, approval, tag]

  - name: nothing is tagged without an approval
    steps: { approval: rejected }
    path: [check, test, notes, approval, notes, approval, notes, approval, notes, approval]
    end: failed

  - name: failing tests end the run before an agent is paid
    steps: { test: failed }
    path: [check, test]
    end: failed

  - name: notes that cannot be written pause the run
    steps: { notes: failed }
    path: [check, test, notes, notes]
    end: paused

  - name: a tag that fails can be resumed
    steps: { tag: failed }
    path: [check, test, notes, approval, tag]
    end: paused
