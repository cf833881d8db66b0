name: fix-chain
description: Fix → audit → document → commit
version: 1
inputs:
  - { name: task, required: true, description: What to fix }
  - { name: test, description: "A command that must pass after the fix, such as npm test" }
  - name: protect
    default: ":tests"
    description: Test and configuration patterns, from the repository's root, parted by commas or spaces; :tests is the usual ones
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
      saw. If there was no such fault, show the evidence: that is completed too. If a test contradicts the task, or
      the fix needs a decision that is the user's, answer question. Otherwise answer failed, with what you tried and
      what is in the way.
    verify: [sh, -ec, "{{ test }}"]
    protect: '{{ protect | replace: ",", " " | replace: "，", " " | normalize_whitespace | split: " " }}'
    retry: { max_attempts: 3, on_failure: pause }

  - id: audit
    agent: shin
    type: Auditor
    depends_on: [fix]
    access: read
    prompt_template: |
      Audit the fix for: {{ task }}

      Test command: {{ test | default: "none, so the engine has run no test" }}
      The step fix is {{ steps.fix.status }}. Count a test as passed only if the engine's own findings in this
      brief say so, whatever the fixer says.

      Read the diff below together with the code around it and its callers, and decide:
      - Does it remove the cause, or only the symptom? Is every part of the task done?
      - Do edge cases, error paths and existing callers still work?
      - Would a test catch this fault? Was any test deleted, skipped or weakened?
      - Did unrelated changes, debugging leftovers or secrets come along?

      Answer rejected if there is a defect that must be mended. List them all at once, each with file:line, how it
      goes wrong and what would pass. Otherwise answer completed, with what you checked. Taste, older unrelated
      faults and documentation that is not yet updated are no grounds to reject. If nothing was changed, check that
      nothing needed to be.

      The user may be at work in these files too. Never ask to undo a change that may be theirs: only mention it.
      All that this run changed (empty outside git: read the files instead):
      {{ run.diff }}
    retry: { max_attempts: 2 }
    on_failure: { goto: fix, max_loops: 2, then: pause }

  - id: docs
    agent: fumio
    type: 织者
    depends_on: [audit]
    access: edit
    # By the kind of file, since docs/ may hold code. "!*/" keeps a folder with such a name from matching.
    writes:
      [
        "*.md",
        "*.mdx",
        "*.markdown",
        "*.rst",
        "*.adoc",
        "**/doc/**/*.txt",
        "**/docs/**/*.txt",
        "**/man/*.[1-9]",
        README,
        README.txt,
        CHANGELOG,
        CHANGELOG.txt,
        ChangeLog,
        CHANGES,
        CHANGES.txt,
        NEWS,
        NEWS.txt,
        HISTORY.txt,
        "!*requirements*.txt",
        "!**/requirements/*.txt",
        "!constraints*.txt",
        "!CMakeLists.txt",
        "!*/",
      ]
    prompt_template: |
      Bring the documentation in line with this fix: {{ task }}

      Changed files (paths from the repository's root): {{ run.changed }}
      The fixer's account:
      {{ steps.fix.result }}

      Search the README and the docs for the behaviour concerned, and correct what is no longer true. If the project
      keeps a changelog, add one entry in its format (today is {{ today }}) on what a user will notice.
      Start no new document. Leave code and tests alone, their comments too: nobody audits them again. If one of them
      needs a new wording, say so in the summary.
      Keep the user's changes in these files: {{ run.dirty }}

      Answer completed with the files that you edited or, if none needed it, with where you looked.
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    depends_on: [docs]
    access: edit
    writes: []
    prompt_template: |
      Word the commit message of the fix for: {{ task }}

      The fixer's account:
      {{ steps.fix.result }}

      The engine commits this run's work by itself, so change no file and do not commit. Your summary is the commit
      message and nothing else: a subject line and, after a blank line, why the change was made. Follow the language
      and style of `git log -5`.

      Files that this run changed (paths from the repository's root): {{ run.changed }}
      Name in the report's `data.left`, as in `{"left": ["path"]}`, any of them that must stay out of the commit: build
      output, caches, secrets, files unrelated to this work, and files that make no sense without the user's
      uncommitted edits. The engine keeps those edits out by itself. They are in: {{ run.dirty }}

      Answer completed. If nothing changed, or outside a git repository, let the summary say so: no commit is made.

      The diff of this run's work:
      {{ run.diff }}
    verify: [wfe, commit, --recheck, fix]
    retry: { max_attempts: 2 }
    # The work goes back if a pre-commit hook refuses it, or if the test fails on the very files of the commit.
    # A refused message is worded again, and then the run pauses.
    on_failure: { goto: fix, max_loops: 2, then: pause }
