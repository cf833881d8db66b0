# A plan, and then one round for each of its tasks. The tests must pass after every round, so no task builds on a broken
# one. The builder may split or add tasks on the way, which a for_each over the plan's list would not allow.
#
#   wfe run examples/task-by-task.yaml goal="Read the settings from a file" test="npm test"
name: task-by-task
description: Plan → do one task in each round, until none is left
inputs:
  - { name: goal, required: true, description: What to build }
  - { name: test, required: true, description: A command that must pass after each task }
outputs:
  planned: "{{ steps.plan.data.tasks }}"
  changed: "{{ run.changed }}"
steps:
  - id: plan
    access: read
    effort: high
    prompt_file: task-by-task.prompts/plan.md
    output_schema:
      type: object
      required: [tasks]
      properties: { tasks: { type: array, minItems: 1, items: { type: string } } }

  - id: build
    depends_on: [plan]
    continues: plan
    prompt_file: task-by-task.prompts/build.md
    output_schema:
      type: object
      required: [left]
      properties: { left: { type: array, items: { type: string } } }
    until: data.left.size == 0
    max_rounds: 12
    verify: [sh, -ec, "{{ test }}"]
    protect: [":tests"]
    retry: { max_attempts: 2, on_failure: pause }
