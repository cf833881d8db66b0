# For a nightly job. On most nights the manual is still right, and the run ends after one call, with nothing committed.
#
#   wfe run examples/stale-docs.yaml since="1 week ago" --json
name: stale-docs
description: Compare the manual with recent commits → end there, or correct it → commit
inputs:
  - { name: since, default: 1 day ago, description: "How far to look back, as git log --since takes it" }
outputs:
  pages: "{{ steps.compare.data.pages }}"
steps:
  - id: commits
    run: [git, log, --stat, "--since={{ since }}"]
    finish_when: result == ""

  - id: compare
    depends_on: [commits]
    access: read
    prompt_template: |
      Which Markdown pages say something that these commits have made untrue? Read the code to be sure.
      Give their paths from the repository's root as `data.pages`, and say in your summary what is wrong on each.
      If all are right, give an empty list.
    output_schema:
      type: object
      required: [pages]
      properties: { pages: { type: array, items: { type: string } } }
    finish_when: data.pages.size == 0

  - id: correct
    depends_on: [compare]
    access: edit
    writes: ["{{ steps.compare.data.pages }}"]
    prompt_template: |
      Correct what was found on these pages, and leave the rest of them as it is: {{ steps.compare.data.pages }}
      The engine commits with your summary as the message, so word it in the style of `git log -5`.
    verify: [wfe, commit]
