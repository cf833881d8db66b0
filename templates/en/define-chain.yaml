name: define-chain
description: Define a persona → document → commit
version: 1
cwd: "{{ run.home }}"
inputs:
  - { name: agent, required: true, description: "The persona's name, which names its folder" }
  - { name: type, required: true, description: "Its type, which names the folder above" }
  - { name: purpose, required: true, description: What the persona is for }
steps:
  - id: define
    agent: norna
    type: 母体
    access: edit
    writes: [WhoAmI.md]
    prompt_template: |
      Define the persona "{{ agent }}", of type "{{ type }}". Its purpose: {{ purpose }}

      Write it to `{{ run.cwd }}/agents/{{ type }}/{{ agent }}/WhoAmI.md`. The name and the type must each be one
      folder name: if either holds a slash or starts with a dot, write nothing and answer failed.

      First read the personas under `{{ run.cwd }}/agents/`. Follow their form, and draw the line between this one and
      its nearest neighbours. If the file exists, revise it and keep the rules that still hold.
      Say five things: who it is, its scope, its tools, what it refuses, and how it finishes. The whole text opens
      every brief that it gets, so stay within a page and keep only sentences that change what it does.
      Write no other file.

      Answer completed with the path, the persona's job in a sentence, and any overlap with another.
    env: { AGENT: "{{ agent }}", TYPE: "{{ type }}" }
    verify: |
      for name in "$TYPE" "$AGENT"; do
        case $name in "" | .* | */*)
          printf '"%s" cannot name a folder. Start again with a name that has no slash or leading dot.\n' "$name"
          exit 1 ;;
        esac
      done
      file="agents/$TYPE/$AGENT/WhoAmI.md"
      test -s "$file" || { printf '%s is missing or empty.\n' "$file"; exit 1; }
    retry: { max_attempts: 2, on_failure: pause }

  - id: docs
    agent: fumio
    type: 织者
    depends_on: [define]
    access: edit
    prompt_template: |
      Enter the persona "{{ agent }}" in the roster. Read
      `{{ run.cwd }}/agents/{{ type }}/{{ agent }}/WhoAmI.md` first.

      Find the note in the vault, {{ run.cwd }}, that lists the personas, and add or update one line in its format:
      name, type, when to call on it, and a link. Every persona's file is called WhoAmI.md, so link by its whole path
      within the vault. If there is no roster, start `{{ run.cwd }}/agents/README.md`.
      Leave the definitions and the other entries alone.

      Answer completed with the roster's path, also if the entry was right already.
    verify: [wfe, noted, --optional]
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    depends_on: [docs]
    access: edit
    writes: []
    prompt_template: |
      Word the commit message of the persona {{ type }}/{{ agent }} and its entry in the roster.

      The engine commits this run's files by itself, so change no file and do not commit. Your summary is the commit
      message and nothing else: a subject line and, if there is more to say, a blank line and a short body. Follow the
      language and style of `git -C "{{ run.cwd }}" log -5`.

      Files that this run changed (paths from the root of the vault's repository): {{ run.changed }}
      Name in the report's `data.left`, as in `{"left": ["path"]}`, any of them that must stay out of the commit:
      caches, secrets and files unrelated to this work.

      Answer completed. If nothing changed, or outside a git repository, let the summary say so: no commit is made.
    verify: [wfe, commit, --whole]
    retry: { max_attempts: 2 }
    # Only a pre-commit hook's refusal goes back. A refused message is worded again, and then the run pauses.
    on_failure: { goto: docs, max_loops: 2, then: pause }
