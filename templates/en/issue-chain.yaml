name: issue-chain
description: Read a GitHub issue → fix-chain → approval → push → pull request
version: 1
inputs:
  - { name: issue, required: true, description: The issue's number or URL }
  - { name: test, description: "A command that must pass after the fix, such as npm test" }
  - name: protect
    default: ":tests"
    description: Test and configuration patterns, from the repository's root, parted by commas or spaces; :tests is the usual ones
  - name: my_commits
    default: "false"
    choices: ["true", "false"]
    description: true lets the pull request publish your commits that the default branch lacks
  - { name: title, description: "The pull request's title; without it, an agent words one" }
  - { name: body, description: "The pull request's text; without it, an agent words one" }
outputs:
  pull_request: "{{ steps.pull_request.result }}"
  issue: "{{ steps.issue.data.url }}"
  not_opened: '{{ steps.proposal.data.not_opened | default: "" }}'
steps:
  # Both fail, with the remedy, if a pull request could not follow.
  - id: issue
    run: [wfe, github, issue, "{{ issue }}"]
    output_schema: { type: object }

  - id: base
    depends_on: [issue]
    run: [wfe, github, base, "{{ steps.issue.data.target }}", "{{ my_commits }}"]

  - id: fix
    depends_on: [base]
    workflow: fix-chain
    with:
      task: |-
        the fault that is reported in {{ steps.issue.data.url }}

        {{ steps.issue.data.quote }}

        Push nothing, and write nothing on GitHub: the user decides what is published.
        The commit message becomes the title and text of a public pull request, so it must describe the whole fix.
      test: "{{ test }}"
      protect: "{{ protect }}"

  # After a rework, no single commit message describes the whole fix.
  - id: describe
    agent: tetsu
    type: 蚁工
    depends_on: [fix]
    when: loop > 0 and run.changed.size > 0
    access: read
    prompt_template: |
      Word the title and text of the pull request for {{ steps.issue.data.url }}

      The fix has been reworked, and is published as one commit. Describe all of it as it is now: the fault, its cause
      and the cure. The messages in `git log {{ run.base }}..HEAD` tell how it came about. The text is public, so leave
      out the rounds of rework, and whatever they removed. If the user has asked for a wording, use it.

      Answer completed. Your summary is the title and, after a blank line, the text, and nothing else. Follow the
      language and style of the project's commit messages. The engine adds the line that closes the issue.

      The diff of this run's work:
      {{ run.diff }}
    retry: { max_attempts: 2, on_failure: pause }

  - id: proposal
    depends_on: [describe]
    run:
      - wfe
      - github
      - propose
      - "{{ steps.issue.data.target }}"
      - "--message={{ steps.describe.result | truncate: 21000 }}"
      - "--title={{ title }}"
      - "--body={{ body }}"
    output_schema: { type: object }
    finish_when: data.not_opened
    on_failure: pause

  - id: approve
    depends_on: [proposal]
    when: steps.proposal.data.push
    approval: |
      {{ steps.proposal.data.text }}
      All of this text: wfe show {{ run.id }} approve
      To change only the title or the text: wfe resume {{ run.id }} --from proposal title="…" body="…"
      A rejection sends the work back, with your comment. To publish nothing: wfe cancel {{ run.id }}
    on_failure: { goto: fix, max_loops: 2, then: pause }

  # A skipped approval is no approval. It is the approved commit that is pushed, wherever HEAD is by now.
  - id: push
    depends_on: [approve]
    when: steps.approve.status == "completed"
    env: { GIT_TERMINAL_PROMPT: "0" }
    run:
      - git
      - push
      - --no-follow-tags
      - --recurse-submodules=check
      - --
      - "{{ steps.proposal.data.push.remote }}"
      - "{{ steps.proposal.data.push.refspec }}"
    on_failure: pause

  - id: pull_request
    depends_on: [push]
    when: steps.approve.status == "completed"
    run: [wfe, github, open, "{{ steps.proposal.data.pull_request }}"]
    on_failure: pause
