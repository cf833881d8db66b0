# Three agents try, each in a tree of its own. A judge picks one, and only that one reaches your tree, uncommitted.
#
#   wfe run examples/best-of-three.yaml task="Make the search case-insensitive" test="npm test"
name: best-of-three
description: Try three ways → judge → take the best
inputs:
  - { name: task, required: true, description: What to do }
  - { name: test, required: true, description: A command that each try must pass }
steps:
  - id: try
    for_each: [the smallest change, the clearest code, the most robust behaviour]
    isolate: hold
    agent: tetsu
    type: 蚁工
    prompt_template: |
      {{ task }}

      Others try this too. Your aim is {{ item }}. Run the tests ({{ test }}), weaken none, and do not commit.
    verify: [sh, -ec, "{{ test }}"]
    protect: [":tests"]
    retry: { max_attempts: 2, on_failure: skip }

  - id: judge
    depends_on: [try]
    agent: shin
    type: Auditor
    access: read
    prompt_template: |
      Pick the best of three tries at: {{ task }}

      None is in the files yet, so go by the diffs. Put correctness first, then the ease of keeping it right.
      A try without a report has not passed the tests: never pick it. If none will do, answer failed.

      Try 0. Its report: {{ steps.try.results[0] | default: "none" }}
      {{ steps.try.diffs[0] }}

      Try 1. Its report: {{ steps.try.results[1] | default: "none" }}
      {{ steps.try.diffs[1] }}

      Try 2. Its report: {{ steps.try.results[2] | default: "none" }}
      {{ steps.try.diffs[2] }}
    output_schema:
      type: object
      required: [pick]
      properties: { pick: { enum: [0, 1, 2] } }
    retry: { max_attempts: 2, on_failure: pause }

  # A try that was skipped holds no work, so wfe merge refuses it, and the judge picks again.
  - id: take
    depends_on: [judge]
    env: { PICK: "try[{{ steps.judge.data.pick }}]" }
    run: wfe merge "$WFE_RUN" "$PICK"
    on_failure: { goto: judge, max_loops: 1, then: pause }
