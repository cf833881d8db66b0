name: explore-chain
description: Explore in parallel → write a note
version: 1
inputs:
  - { name: topic, required: true, description: What to find out about this project }
steps:
  - id: code
    agent: kaze
    type: Explore
    access: read
    prompt_template: |
      Find out from the code: {{ topic }}

      Find the entry points, follow the real calls to their end, and see what the tests guarantee. Someone else
      covers documents and history.

      Answer completed: first the answer in a few sentences, then the key files and functions (file:line), how data
      flows, what a change would have to watch for, and what you could not confirm. That the code holds nothing on it
      is an answer too: say what you searched for.
    retry: { max_attempts: 2, on_failure: pause }

  - id: context
    agent: mirin
    type: Explore
    access: read
    dirs: ["{{ run.home }}"]
    prompt_template: |
      Find the background in documents and history: {{ topic }}

      Look in the README, design documents and changelog, in `git log` and `git blame` of the files concerned, and in
      the user's vault, {{ run.home }} (skip `{{ run.home }}/workflows/runs/`). Someone else covers how the code works
      today.

      Answer completed: why it is as it is, what was tried and dropped, and which constraints and open problems
      remain, each with its source (a path or a commit) and date. Point out statements that conflict or may be stale.
      If nothing is on record, say so and where you looked.
    retry: { max_attempts: 2, on_failure: pause }

  - id: record
    agent: fumio
    type: 织者
    depends_on: [code, context]
    access: edit
    writes: ["*.md"]
    dirs: ["{{ run.home }}"]
    prompt_template: |
      Make one note of the two explorations of: {{ topic }}

      Write it in the vault, {{ run.home }}. Update a note on this topic if there is one; else put it with notes of
      its kind or, failing that, in `{{ run.home }}/notes/{{ today }}-<short-title>.md`.
      Head it with the date, {{ today }}, and the project, {{ run.cwd }} (commit: {{ run.base | default: "none" }}).
      Give the answer first, then how it works, how it came about and what is still open. Keep the file:line
      references and sources. Where code and documents disagree, give both, and take the code as what holds today.
      Change nothing in the project, and do not commit.

      Answer completed. In the summary, give the note's path, with .md, and the answer in a few sentences.
    env: { VAULT: "{{ run.home }}", MARK: "{{ today }}" }
    verify: wfe noted "$VAULT" --with="$MARK"
    retry: { max_attempts: 2, on_failure: pause }
