name: fix-chain
description: Fix → audit → document → commit
version: 1
inputs:
  - { name: task, required: true, description: What to fix }
  - { name: test, description: "A command that must pass after the fix, such as npm test" }
steps:
  - id: fix
    agent: tetsu
    type: 蚁工
    access: full
    prompt_template: |
      Fix: {{ task }}

      1. Read the project's conventions (CLAUDE.md, AGENTS.md, README) and the code concerned. Reproduce the fault
         and find its cause.
      2. Remove the cause with the smallest change, and look for the same mistake elsewhere. If the project has
         tests, add one that fails without the fix.
      3. Run the tests: {{ test | default: "no command was given, so use the project's own" }}

      Never delete, skip or weaken a test to get a pass. Do not refactor on the side or commit, and leave the
      documentation to a later step.
      Keep the user's uncommitted changes in these files (paths from the repository's root): {{ run.dirty }}

      Answer completed once the fault is gone and the tests pass, with the cause, the change, and what you ran and
      saw. If there was no such fault, show the evidence: that is completed too. Otherwise answer failed, with what
      you tried and what is in the way.
    verify: [sh, -ec, "{{ test }}"]
    retry: { max_attempts: 3, on_failure: pause }

  - id: audit
    agent: shin
    type: Auditor
    depends_on: [fix]
    access: read
    prompt_template: |
      Audit the fix for: {{ task }}

      Test command that the engine has seen pass: {{ test | default: "none" }}

      Read the diff below together with the code around it and its callers, and decide:
      - Does it remove the cause, or only the symptom? Is every part of the task done?
      - Do edge cases, error paths and existing callers still work?
      - Would a test catch this fault? Was any test deleted, skipped or weakened?
      - Did unrelated changes, debugging leftovers or secrets come along?

      Answer rejected if there is a defect that must be mended. List them all at once, each with file:line, how it
      goes wrong and what would pass. Otherwise answer completed, with what you checked. Taste, older unrelated
      faults and documentation that is not yet updated are no grounds to reject. If nothing was changed, check that
      nothing needed to be.

      All that this run changed, without the user's earlier work (empty outside git: read the files instead):
      {{ run.diff }}
    retry: { max_attempts: 2 }
    on_failure: { goto: fix, max_loops: 2, then: pause }

  - id: docs
    agent: fumio
    type: 织者
    depends_on: [audit]
    access: edit
    prompt_template: |
      Bring the documentation in line with this fix, which has passed its audit: {{ task }}

      Changed files (paths from the repository's root): {{ run.changed }}
      The fixer's account:
      {{ steps.fix.result }}

      Search the README and the docs for the behaviour concerned, and correct what is no longer true. If the project
      keeps a changelog, add one entry in its format (today is {{ today }}) on what a user will notice.
      Start no new document. Leave code and tests alone: nobody audits them again.
      Keep the user's changes in these files: {{ run.dirty }}

      Answer completed with the files that you edited or, if none needed it, with where you looked.
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    access: full
    depends_on: [docs]
    prompt_template: |
      Commit the fix for: {{ task }}

      The fixer's account:
      {{ steps.fix.result }}

      Files that this run changed: {{ run.changed }}
      Files that the user had changed before it: {{ run.dirty }}
      Both lists are paths from the repository's root, so run git from there.

      1. Read `git status`, the diff of the first list, and `git log -5` for the language and style of messages.
      2. Commit files of the first list only, and leave out: those also on the second list (they hold the user's
         uncommitted work) and changes that make no sense without them; build output, caches and secrets; anything
         unrelated to this work.
      3. Run `git add -- <paths>`, then `git commit -m <message> -- <paths>`. Without paths, the commit would also
         take whatever the user has staged.
      4. Name every file of the first list that you left out in the report's `data.left`, as in
         `{"left": ["path"]}`, and say why in the summary.

      Do not edit, push or skip hooks. Do not use `git add -A`, `commit -a`, `stash` or `clean`, or discard any change.
      Answer completed with the commit's hash and subject. With nothing to commit, or outside a git repository, say
      so: that is completed too. If git or a hook refuses the commit, answer failed with its output.
    verify: [wfe, committed]
    retry: { max_attempts: 2, on_failure: pause }
