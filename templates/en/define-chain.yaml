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
    access: full
    depends_on: [docs]
    prompt_template: |
      Commit the persona {{ type }}/{{ agent }} and its entry in the roster.

      Files that this run changed: {{ run.changed }}
      Files that the user had changed before it: {{ run.dirty }}
      Both lists are paths from the root of the vault's repository. Your shell may be in another repository, so
      begin every git command with `git -C "{{ run.root }}"`.

      1. Read `git -C "{{ run.root }}" status`, the diff of the first list, and
         `git -C "{{ run.root }}" log -5` for the language and style of messages.
      2. Commit files of the first list only, and leave out: those also on the second list (they hold the user's
         uncommitted work) and changes that make no sense without them; build output, caches and secrets; anything
         unrelated to this work.
      3. Run `git -C "{{ run.root }}" add -- <paths>`, then `git -C "{{ run.root }}" commit -m <message> -- <paths>`.
         Without paths, the commit would also take whatever the user has staged.
      4. Name every file of the first list that you left out in the report's `data.left`, as in
         `{"left": ["path"]}`, and say why in the summary.

      Do not edit, push or skip hooks. Do not use `add -A`, `commit -a`, `stash` or `clean`, or discard any change.
      Answer completed with the commit's hash and subject. With nothing to commit, or outside a git repository, say
      so: that is completed too. If git or a hook refuses the commit, answer failed with its output.
    verify: [wfe, committed]
    retry: { max_attempts: 2, on_failure: pause }
