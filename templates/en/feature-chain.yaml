name: feature-chain
description: Plan → approval → build task by task → test → review → document → commit
version: 1
inputs:
  - { name: task, required: true, description: The feature to build }
  - { name: test, description: "A command that must pass once the feature is built, such as npm test" }
  - name: protect
    default: ":tests"
    description: Test and configuration patterns, from the repository's root, parted by commas or spaces; :tests is the usual ones
outputs:
  needed: "{{ steps.plan.data.needed }}"
  plan: "{{ steps.plan.result }}"
  built: "{{ steps.build.result }}"
  changed: "{{ run.changed }}"
  commit: "{{ steps.commit.result }}"
steps:
  - id: plan
    agent: kaze
    type: Explore
    access: read
    prompt_template: |
      Plan this feature: {{ task }}

      1. Read the project's conventions (CLAUDE.md, AGENTS.md, README), the code that the feature touches, and its tests.
      2. See whether the project already does all of this. If it does, say where, with file:line.
      3. Otherwise split the work into as few numbered tasks as it needs, ten at most, in the order of building. Give each
         its files, what it does, and the test that will show it. A small feature is one task. Leave out the
         documentation and the commit: later steps see to those.

      Your summary is the plan. The user approves it, and a builder who has not seen your search follows it. So begin with
      what a user will be able to do, and keep it short. After the tasks, name your assumptions, any new dependency, and
      any existing test whose expectation must change.
      The user's uncommitted changes, which must be kept, are in: {{ run.dirty }}

      Answer completed, with `data.needed` false only if there is nothing to build: that ends the run. Answer question if
      the feature can be read in ways that lead to different plans.
    output_schema: { type: object, required: [needed], properties: { needed: { type: boolean } } }
    finish_when: not data.needed
    retry: { max_attempts: 2, on_failure: pause }

  - id: approve
    depends_on: [plan]
    approval: |
      Build this?

      {{ steps.plan.result }}

      To have the plan changed, reject it and say how. The whole plan: wfe show {{ run.id }} plan
    finish_when: steps.plan.data.needed == false
    on_failure: { goto: plan, max_loops: 3, then: pause }

  - id: build
    agent: tetsu
    type: 蚁工
    depends_on: [approve]
    access: full
    prompt_template: |
      Build this feature: {{ task }}

      The plan that the user approved is below. You are called once for each of its tasks, and this is round {{ round }}.
      If findings have sent the work back, deal with all of them. Otherwise look at the files to see what is done, and do
      the first task that is not, and only that one.

      Follow the project's conventions, and add tests for what you add. Run the tests that concern your task. The whole
      suite has to pass only after the last task: {{ test | default: "no command was given, so use the project's own" }}

      Never delete, skip or weaken a test to get a pass. Existing tests are also run as they were at the start, so change
      what one expects only where the plan says so. Do not go beyond the plan or commit, and leave the documentation to a
      later step.
      Keep the user's uncommitted changes in these files (paths from the repository's root): {{ run.dirty }}

      Answer completed, with `data.done` true only once every task is done. Only your latest summary is passed on, so let
      it list all tasks done so far, what you ran and saw, and what is left. Answer question if the plan proves wrong or a
      test contradicts it, and failed if you are stuck, with what you tried.
    output_schema: { type: object, required: [done], properties: { done: { type: boolean } } }
    until: data.done
    max_rounds: 12
    retry: { max_attempts: 2, on_failure: pause }

  # A half-built feature need not pass the tests, so the engine runs them here, and not in each round of build.
  - id: test
    agent: tetsu
    type: 蚁工
    depends_on: [build]
    when: test != ""
    access: full
    prompt_template: |
      All tasks of this feature are built: {{ task }}

      Run the tests: {{ test }}
      If they pass, change nothing. If not, find the cause and remove it with the smallest change. Never delete, skip or
      weaken a test to get a pass. Do not commit.
      Keep the user's uncommitted changes in these files (paths from the repository's root): {{ run.dirty }}

      Answer completed once they pass, with what you saw and anything that you changed. Answer question if a test
      contradicts the feature, and failed if you cannot make them pass, with what is in the way.
    verify: [sh, -ec, "{{ test }}"]
    protect: '{{ protect | replace: ",", " " | replace: "，", " " | normalize_whitespace | split: " " }}'
    retry: { max_attempts: 3, on_failure: pause }

  - id: review
    agent: shin
    type: Auditor
    depends_on: [build, test]
    access: read
    prompt_template: |
      Review this feature: {{ task }}

      The plan that the user approved:
      {{ steps.plan.result }}

      Test command: {{ test | default: "none, so the engine has run no test" }}
      The step test is {{ steps.test.status }}. Count a test as passed only if the engine's own findings in this
      brief say so, whatever the builder says.

      Read the diff below together with the code around it and its callers, and decide:
      - Is every task of the plan done, and can a user reach the feature? Is anything only a stub?
      - Do edge cases, error paths and existing callers work? Is untrusted input handled safely?
      - Would the new tests fail without the feature? Was any test deleted, skipped or weakened?
      - Did work beyond the plan, debugging leftovers or secrets come along?

      Answer rejected if there is a defect that must be mended. List them all at once, each with file:line, how it
      goes wrong and what would pass. Otherwise answer completed, with what you checked. Taste, choices that the plan
      has settled, older unrelated faults and documentation that is not yet updated are no grounds to reject.

      The user may be at work in these files too. Never ask to undo a change that may be theirs: only mention it.
      All that this run changed (empty outside git: read the files instead):
      {{ run.diff }}
    retry: { max_attempts: 2 }
    on_failure: { goto: build, max_loops: 2, then: pause }

  - id: docs
    agent: fumio
    type: 织者
    depends_on: [review]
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
      Document this feature: {{ task }}

      Changed files (paths from the repository's root): {{ run.changed }}
      The builder's account:
      {{ steps.build.result }}

      Say how to use it where the README or the docs describe its neighbours, and correct what is no longer true. Check
      each name and example against the code. If the project keeps a changelog, add one entry in its format (today is
      {{ today }}). Start a new page only if features of this size have one.
      Leave code and tests alone, their comments too: nobody reviews them again. If one of them needs a new wording, say
      so in the summary.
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
      Word the commit message of this feature: {{ task }}

      The builder's account:
      {{ steps.build.result }}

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
    verify: [wfe, commit, --recheck, test]
    retry: { max_attempts: 2 }
    # The work goes back if a pre-commit hook refuses it, or if the test fails on the very files of the commit.
    # A refused message is worded again, and then the run pauses.
    on_failure: { goto: build, max_loops: 2, then: pause }
