name: project-init-chain
description: Create a project → map of content → commit
version: 1
cwd: "{{ run.home }}"
inputs:
  - { name: name, required: true, description: "The project's name, which names its folder" }
  - { name: purpose, description: What the project is to achieve }
steps:
  - id: create
    agent: tetsu
    type: 蚁工
    access: edit
    prompt_template: |
      Create the project "{{ name }}" in the vault, {{ run.cwd }}.
      Its purpose: {{ purpose | default: "not given; mark it as still to be written, and do not make one up" }}

      The name becomes a folder: if it holds a slash or starts with a dot, write nothing and answer failed.
      Look at one or two existing projects and any project template, and follow their place, layout and front matter.
      With none, create only `{{ run.cwd }}/projects/{{ name }}/README.md`. Title the main note "{{ name }}", and give
      the purpose, the status, the date of creation, {{ today }}, and the next steps.
      If the project exists, add what is missing and overwrite nothing. Make no empty folders, no repository and no
      commit. The map of content is the next step's.

      Answer completed. In the summary, give the paths, with .md, of the main note and any other new file.
    env: { VAULT: "{{ run.cwd }}", MARK: "{{ name }}" }
    verify: wfe noted "$VAULT" --with="$MARK"
    retry: { max_attempts: 2, on_failure: pause }

  - id: moc
    agent: fumio
    type: 织者
    depends_on: [create]
    access: edit
    prompt_template: |
      Write an Obsidian map of content (MOC) for the project "{{ name }}" in the vault, {{ run.cwd }}.

      Follow the vault's other maps for place and form; with none, create `{{ name }} MOC.md` in the project's folder.
      Put the project's name in the title and say in a sentence what it is. Then list `[[links]]` in groups, each with
      a few words: the project's own notes, and older ones that a search shows to be relevant. Link only to notes that
      exist, by path where a name is shared (README).
      If the vault has a top index or a list of projects, add a line for this map. If the map exists, add only the
      links that it lacks.

      Answer completed. In the summary, give the map's path, with .md. If the map lacked nothing, begin the summary
      with "No change".
    env: { VAULT: "{{ run.cwd }}", MARK: "{{ name }}" }
    verify: wfe noted "$VAULT" --new --with="$MARK" --unless="No change"
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    access: full
    depends_on: [moc]
    prompt_template: |
      Commit the new project "{{ name }}" and its map of content.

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
